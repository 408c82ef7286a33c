#include "colstash/column.h"

#include <algorithm>
#include <cstring>

#include "colstash/error.h"
#include "colstash/limits.h"
#include "serde/field_lookup.h"
#include "serde/types.h"
#include "serde/union_positions.h"

namespace colstash {
namespace {

using detail::Buffer;
using detail::fail;
using detail::TagCounts;

void cut(Buffer& buffer, std::size_t bytes) noexcept {
  if (buffer.size() > bytes) {
    buffer.resize(bytes);
  }
}

std::size_t levels_below(const Field& field) {
  std::size_t levels = 0;
  for (const Field& child : field.children) {
    levels = std::max(levels, 1 + levels_below(child));
  }
  return levels;
}

}  // namespace

// Depth counts from the table, so a column is at depth 1 whether or not the root is one.
Column::Column(const Field& field, detail::Reservation* reservation)
    : Column(field, reservation, is_table(field) ? 0 : 1) {}

Column::Column(const Field& field, detail::Reservation* reservation, std::size_t depth)
    : buffers_{Buffer(reservation), Buffer(reservation), Buffer(reservation)},
      field_(&field),
      layout_(layout_of(field.type)),
      depth_(depth) {
  if (layout_ != Layout::dictionary) {
    children_.reserve(field.children.size());
    for (const Field& child : field.children) {
      children_.push_back(Column(child, reservation, depth + 1));
    }
  }
}

const Column& Column::child(std::string_view name) const {
  return children_.at(detail::find_column(*field_, name));
}

void Column::check_values(std::size_t width, bool floating, bool is_unsigned,
                          bool arithmetic) const {
  using Kind = detail::NumberType::Kind;
  const detail::NumberType stored = detail::number_type(*field_);
  const Kind integer_kind = is_unsigned ? Kind::unsigned_integer : Kind::signed_integer;
  const bool half_as_bits = field_->type == Type::float16 && is_unsigned;
  const bool same_kind = stored.kind == (floating ? Kind::floating : integer_kind) || half_as_bits;
  if (stored.width != width || (arithmetic && !same_kind)) {
    const char* kind = is_unsigned ? "unsigned integers" : "signed integers";
    fail(ErrorCode::type_mismatch, "column '", field_->name, "' holds ",
         detail::brief_type_text(*field_), ", not ", width, "-byte ",
         floating ? "floats" : (arithmetic ? kind : "values"));
  }
}

std::size_t Column::add_alternative(Field alternative) {
  if (children_.size() == limits::kAlternatives) {
    fail(ErrorCode::limit_exceeded, "cannot add ", alternative.name, ": a union has at most ",
         limits::kAlternatives, " alternatives");
  }
  if (depth_ + levels_below(alternative) > limits::kNesting) {
    fail(ErrorCode::limit_exceeded, "a ", alternative.name, " is nested more than ",
         limits::kNesting, " levels deep");
  }
  auto owned = std::make_unique<const Field>(std::move(alternative));
  Column column(*owned, buffers_.values.reservation(), depth_ + 1);
  column.added_field_ = std::move(owned);
  children_.push_back(std::move(column));
  return children_.size() - 1;
}

Field Column::grown_field() const {
  Field field = *field_;
  if (layout_ != Layout::dictionary) {
    field.children.clear();
    for (const Column& column : children_) {
      field.children.push_back(column.grown_field());
    }
  }
  return field;
}

void Column::seal(std::size_t rows) {
  const bool has_ends = layout_ == Layout::bytes || layout_ == Layout::list;
  if (has_ends && buffers_.offsets.empty()) {
    buffers_.offsets.push(std::uint32_t{0});
  }
  const std::size_t held =
      has_ends ? buffers_.offsets.size() / sizeof(std::uint32_t) - 1 : buffers_.values.size();
  const std::size_t needed = has_ends ? rows : rows * value_width(*field_);
  if (held < needed && buffers_.lent == nullptr) {
    fail(ErrorCode::invalid_argument, "field '", field_->name, "' was given fewer than ", rows,
         " values");
  }

  size_ = rows;
  seal_validity();
  if (layout_ == Layout::alternatives) {
    seal_alternatives();
    return;
  }
  std::size_t child_rows = rows;
  if (has_ends) {
    cut(buffers_.offsets, (rows + 1) * sizeof(std::uint32_t));
    child_rows = offsets().back();
  }
  cut(buffers_.values, has_ends ? child_rows : needed);
  for (Column& column : children_) {
    column.seal(child_rows);
  }
}

void Column::seal_validity() {
  Buffer& validity = buffers_.validity;
  if (layout_ == Layout::null && size_ != 0) {
    std::memset(validity.renew(size_), 0, size_);
    return;
  }
  cut(validity, size_);
  if (validity.empty() || std::memchr(validity.data(), 0, validity.size()) == nullptr) {
    validity.clear();
    return;
  }
  const std::size_t missing = size_ - validity.size();
  std::memset(validity.extend(missing), 1, missing);
}

void Column::seal_alternatives() {
  cut(buffers_.values, size_);
  const TagCounts counts = detail::find_union_positions(
      buffers_.values.view<std::uint8_t>(), buffers_.offsets.renew<std::uint32_t>(size_));
  for (std::size_t tag = 0; tag < children_.size(); ++tag) {
    children_[tag].seal(counts[tag]);
  }
}

void Column::truncate(std::size_t rows) noexcept {
  size_ = std::min(size_, rows);
  buffers_.lent = size_ == 0 ? nullptr : buffers_.lent;
  cut(buffers_.validity, rows);
  if (layout_ == Layout::alternatives) {
    cut(buffers_.values, rows);
    cut(buffers_.offsets, rows * sizeof(std::uint32_t));
    const TagCounts counts = detail::count_tags(buffers_.values.view<std::uint8_t>());
    for (std::size_t tag = 0; tag < children_.size(); ++tag) {
      children_[tag].truncate(counts[tag]);
    }
    return;
  }

  std::size_t child_rows = rows;
  if (layout_ == Layout::bytes || layout_ == Layout::list) {
    cut(buffers_.offsets, (rows + 1) * sizeof(std::uint32_t));
    child_rows = offsets().empty() ? 0 : offsets().back();
  }
  cut(buffers_.values, layout_ == Layout::bytes ? child_rows : rows * value_width(*field_));
  for (Column& column : children_) {
    column.truncate(child_rows);
  }
}

void Column::reset() noexcept {
  size_ = 0;
  buffers_.lent = nullptr;
  buffers_.values.reset();
  buffers_.offsets.reset();
  buffers_.validity.reset();
  for (Column& column : children_) {
    column.reset();
  }
}

std::uint64_t Column::bytes() const noexcept {
  std::uint64_t total = buffers_.values.size() + buffers_.offsets.size() + buffers_.validity.size();
  for (const Column& column : children_) {
    total += column.bytes();
  }
  return total;
}

}  // namespace colstash
