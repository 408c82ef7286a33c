// One column, a tile at a time.
#pragma once

#include <concepts>
#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "colstash/export.h"
#include "colstash/records/numbers.h"
#include "colstash/records/single_pass.h"
#include "colstash/records/storable.h"
#include "colstash/scan.h"

namespace colstash {
namespace detail {

/// The tiles of a scan that was made with column_scan_options().
class COLSTASH_API ColumnTiles {
 public:
  /// Throws ErrorCode::type_mismatch unless the scan has one column, laid out as described.
  ColumnTiles(Scan scan, Field description);

  /// A step takes a whole tile, so nothing is gained by keeping any of it in an iterator.
  struct Place {};

  static Place place() { return {}; }
  const Scan& scan() const { return scan_; }

 protected:
  /// The same tile until finish_tile() is called; null at the end.
  const Column* tile();
  void finish_tile() { tile_ = nullptr; }

 private:
  Scan scan_;
  const Column* tile_ = nullptr;
  bool in_union_ = false;
};

/// Turns each tile into a span of T. Specialised for types that are lent in another form.
template <class T>
class ColumnCursor : public ColumnTiles {
 public:
  using Value = std::span<const T>;

  explicit ColumnCursor(Scan scan) : ColumnTiles(std::move(scan), CheckedCodec<T>::describe()) {}

  Value& value() { return values_; }

  bool next(Place /*place*/) {
    const Column* column = tile();
    if (column == nullptr) {
      return false;
    }
    if constexpr (PlainNumber<T>) {
      values_ = {reinterpret_cast<const T*>(column->data()), column->size()};
    } else {
      rebuild(*column);
    }
    finish_tile();
    return true;
  }

 private:
  void rebuild(const Column& column) {
    reader_.bind(column);
    if constexpr (std::same_as<T, bool>) {
      bool* flags = rebuilt_.template renew<bool>(column.size());
      for (std::size_t row = 0; row < column.size(); ++row) {
        reader_.read(row, flags[row]);
      }
      values_ = {flags, column.size()};
    } else {
      if constexpr (!CheckedCodec<T>::reusable()) {
        rebuilt_.clear();
      }
      for (std::size_t row = 0; row < column.size(); ++row) {
        if (row < rebuilt_.size()) {
          reader_.read(row, rebuilt_[row]);
        } else {
          rebuilt_.push_back(make_value<T>(reader_, row));
        }
      }
      values_ = {rebuilt_.data(), column.size()};
    }
  }

  Value values_;
  typename CheckedCodec<T>::Reader reader_{};
  // A std::vector<bool> has no span.
  std::conditional_t<std::same_as<T, bool>, Buffer, std::vector<T>> rebuilt_ = decltype(rebuilt_)();
};

}  // namespace detail

/// A single pass over one column, as a std::span<const T> for each tile, which lasts until the
/// next. Numbers are lent as they were decoded; other types are rebuilt. It pins what it reads.
template <class T>
class ColumnRange : public detail::SinglePass<detail::ColumnCursor<T>> {
 public:
  /// Takes a scan made with column_scan_options<T>(). Throws ErrorCode::type_mismatch otherwise.
  explicit ColumnRange(Scan scan) : detail::SinglePass<detail::ColumnCursor<T>>(std::move(scan)) {}
};

}  // namespace colstash
