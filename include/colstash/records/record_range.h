// Records, rebuilt from the batches of a scan.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "colstash/records/single_pass.h"
#include "colstash/records/storable.h"
#include "colstash/scan.h"

namespace colstash {
namespace detail {

template <class T>
class RebuildCursor {
 public:
  using Value = T;

  explicit RebuildCursor(Scan scan) : scan_(std::move(scan)) {
    check_readable(CheckedCodec<T>::describe(), scan_.schema());
  }

  const Scan& scan() const { return scan_; }
  T& value() { return *record_; }

  [[gnu::always_inline]] bool next() {
    const std::size_t row = row_;
    if (row == rows_) [[unlikely]] {
      return next_batch();
    }
    rebuild(row);
    row_ = row + 1;
    return true;
  }

 private:
  using Reader = typename CheckedCodec<T>::Reader;

  static constexpr bool kReusable = requires(Reader& reader, T& record) { reader.read(0, record); };

  [[gnu::always_inline]] void rebuild(std::size_t row) {
    if constexpr (kReusable) {
      reader_.read(row, *record_);
    } else {
      record_.emplace(make_value<T>(reader_, row));
    }
  }

  [[gnu::noinline]] bool next_batch() {
    if (batch_ == nullptr) {
      batch_ = scan_.next();
      if (batch_ == nullptr) {
        return false;
      }
    }
    reader_.bind(*batch_);
    if (record_) {
      rebuild(0);
    } else if constexpr (kReusable && std::is_default_constructible_v<T>) {
      reader_.read(0, record_.emplace());
    } else {
      record_.emplace(make_value<T>(reader_, 0));
    }
    row_ = 1;
    rows_ = std::exchange(batch_, nullptr)->size();
    return true;
  }

  std::size_t row_ = 0;  // the next to read
  std::size_t rows_ = 0;
  Reader reader_{};
  std::optional<T> record_;
  Scan scan_;
  /// Set until a batch's first record is built, so that a failure there does not skip the batch.
  const Column* batch_ = nullptr;
};

}  // namespace detail

/// A single pass over records. It owns its scan, and so pins what it reads.
///
/// Each record is rebuilt in the same object, reusing that object's memory. To keep a record, copy
/// it or move from it before advancing.
template <class T>
class RecordRange : public detail::SinglePass<detail::RebuildCursor<T>> {
 public:
  /// Takes a scan made with record_scan_options<T>(), or the take_back() of a writer of T. Throws
  /// ErrorCode::type_mismatch if the scan's batches have any other type.
  explicit RecordRange(Scan scan) : detail::SinglePass<detail::RebuildCursor<T>>(std::move(scan)) {}
};

}  // namespace colstash
