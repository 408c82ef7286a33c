// Decoded values. Writers stage records in columns, and scans yield them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "colstash/detail/buffer.h"
#include "colstash/export.h"
#include "colstash/schema.h"

namespace colstash {
namespace detail {

/// The memory of one Column, for the code that fills it. Each buffer has an entry for every row,
/// null rows included.
struct ColumnBuffers {
  /// Fixed values, a dictionary's indices or a union's tags; or the bytes of all the strings.
  Buffer values;
  /// Strings and lists: a std::uint32_t for where each ends, after a 0 that an empty buffer still
  /// lacks. Null ones are empty. Unions: each row's position in its child, which seal() fills in.
  Buffer offsets;
  /// A byte a row, 0 for null. Until seal() it may stop short: the rows past it are valid.
  Buffer validity;
  /// When set, stands in for `values`, and points into a block.
  const std::byte* lent = nullptr;
};

}  // namespace detail

/// The values of one field for some rows, as a tree that mirrors the field's. A batch of rows is a
/// Column of type record, whose children are aligned.
///
/// The layout is Arrow's, made uniform: booleans and validity take a byte a row, every kind of
/// string and list has 32-bit offsets, every union is dense, and runs are expanded.
class COLSTASH_API Column {
 public:
  /// An empty column. `field` and `reservation` must outlive it; with none it is not charged.
  explicit Column(const Field& field, detail::Reservation* reservation = nullptr);

  const Field& field() const { return *field_; }
  Layout layout() const { return layout_; }
  std::size_t size() const { return size_; }

  /// A byte a row, 0 for null. Empty if no row is null. A union's nulls are in its children.
  std::span<const std::uint8_t> validity() const { return buffers_.validity.view<std::uint8_t>(); }
  bool is_null(std::size_t row) const { return !validity().empty() && validity()[row] == 0; }

  /// Fixed values, a dictionary's indices, or (as std::uint8_t) which child each row of a union is
  /// in. Null rows hold anything. Throws ErrorCode::type_mismatch unless T is the stored type.
  template <class T>
  std::span<const T> values() const {
    check_values(sizeof(T), std::is_floating_point_v<T>, std::is_unsigned_v<T>,
                 std::is_arithmetic_v<T>);
    return {reinterpret_cast<const T*>(data()), size_};
  }
  /// The same bytes, unchecked; or the bytes of all the strings.
  const std::byte* data() const {
    return buffers_.lent != nullptr ? buffers_.lent : buffers_.values.data();
  }

  /// Strings and lists: size() + 1 offsets, into data() or child(0). Unions: the position of each
  /// row in its child.
  std::span<const std::uint32_t> offsets() const { return buffers_.offsets.view<std::uint32_t>(); }
  /// A row of a string or binary column.
  std::string_view string(std::size_t row) const {
    const auto* ends = buffers_.offsets.data<std::uint32_t>();
    return {buffers_.values.data<char>() + ends[row], ends[row + 1] - ends[row]};
  }

  std::span<const Column> children() const { return children_; }
  const Column& child(std::size_t index) const { return children_[index]; }
  /// Throws ErrorCode::not_found.
  const Column& child(std::string_view name) const;
  /// The entries that a dictionary column's indices point at. A dictionary has no children.
  const std::shared_ptr<const Column>& dictionary() const { return dictionary_; }

  // Filling. Rows are added through buffers() and the children, and counted by seal().

  detail::ColumnBuffers& buffers() { return buffers_; }
  const detail::ColumnBuffers& buffers() const { return buffers_; }
  Column& child(std::size_t index) { return children_[index]; }
  void set_dictionary(std::shared_ptr<const Column> entries) { dictionary_ = std::move(entries); }
  /// Adds an alternative to a union, and returns its index. Invalidates references to children.
  std::size_t add_alternative(Field alternative);
  /// field(), with the alternatives that were added anywhere below it.
  Field grown_field() const;

  /// Declares that the first `rows` rows are complete, drops what was added beyond them, and makes
  /// the column readable. More rows may be added afterwards, and sealed again.
  void seal(std::size_t rows);
  /// Drops what was added beyond the first `rows` rows. Never allocates.
  void truncate(std::size_t rows) noexcept;
  /// Drops every row, keeping the memory.
  void clear() noexcept { truncate(0); }
  /// Drops every row and frees the memory, but keeps the dictionaries.
  void reset() noexcept;
  /// Sets size() alone, for code that has itself filled the buffers just as seal() leaves them.
  void set_size(std::size_t rows) noexcept { size_ = rows; }

  /// Bytes in the buffers, those of children included and those of a dictionary not.
  std::uint64_t bytes() const noexcept;

 private:
  Column(const Field& field, detail::Reservation* reservation, std::size_t depth);
  void check_values(std::size_t width, bool floating, bool is_unsigned, bool arithmetic) const;
  void seal_validity();
  void seal_alternatives();

  detail::ColumnBuffers buffers_;
  std::vector<Column> children_;
  std::size_t size_ = 0;
  const Field* field_;
  std::unique_ptr<const Field> added_field_;  // owns *field_ for an added alternative
  std::shared_ptr<const Column> dictionary_;
  Layout layout_;
  std::size_t depth_;
};

}  // namespace colstash
