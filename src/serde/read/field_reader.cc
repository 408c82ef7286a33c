// Reads a field apart from its record. Whatever is stored under a null record is read as null.
#include <algorithm>
#include <functional>

#include "serde/column/column_filling.h"
#include "serde/column/column_rows.h"
#include "serde/read/node_reader.h"

namespace colstash::detail {
namespace {

// A null string or list must be empty, and a union has no validity of its own.
bool needs_rebuilding(const Column& column, Validity records) {
  if (column.layout() != Layout::bytes && column.layout() != Layout::list) {
    return column.layout() == Layout::alternatives;
  }
  const std::span<const std::uint32_t> offsets = column.offsets();
  std::uint32_t hidden = 0;
  for (std::size_t row = 0; row < records.size(); ++row) {
    hidden |= (offsets[row + 1] - offsets[row]) & (records[row] - std::uint32_t{1});
  }
  return hidden != 0;
}

// That of a union is a null of its first alternative.
void append_null(Column& column) {
  if (column.layout() != Layout::alternatives || column.children().empty()) {
    return append_nulls(1, column);
  }
  buffers_of(column).values.push(std::uint8_t{0});
  buffers_of(column).offsets.push(static_cast<std::uint32_t>(column.child(0).size()));
  append_null(column.child(0));
  set_size(column, column.size() + 1);
}

void rebuild(Column& column, Validity records) {
  Column kept = make_column(column.field(), buffers_of(column).values.reservation());
  make_empty(kept);
  buffers_of(kept).values.reserve(0);  // kernels read the padding, even after empty strings
  for (std::size_t row = 0; row < records.size(); ++row) {
    const Validity rest = records.subspan(row);
    const auto valid = static_cast<std::size_t>(std::ranges::find(rest, 0) - rest.begin());
    append_rows(column, row, valid, kept);
    row += valid;
    if (row < records.size()) {
      append_null(kept);
    }
  }
  column = std::move(kept);
}

class FieldReader final : public ColumnReader {
 public:
  FieldReader(const Node& record, std::unique_ptr<ColumnReader> field, SegmentReader& segment)
      : field_(std::move(field)),
        nulls_(record, segment.decode_options()),
        records_(segment.scratch()) {}

  void read(const Rows& rows, Column& out) override {
    field_->read(rows, out);
    nulls_.select(rows, records_);
    const Validity records = records_.view<std::uint8_t>();
    Buffer& validity = buffers_of(out).validity;
    if (records.empty()) {
      return;
    }
    if (needs_rebuilding(out, records)) {
      rebuild(out, records);
    } else if (validity.empty()) {
      validity.append(records.data(), records.size());
    } else {
      auto* flags = validity.data<std::uint8_t>();
      std::transform(records.begin(), records.end(), flags, flags, std::bit_and<>());
    }
  }

  bool match(const Predicate& predicate, std::uint8_t* out) override {
    const bool matched = field_->match(predicate, out);
    if (matched) {
      predicate.settle_nulls(nulls_.validity(), out);
    }
    return matched;
  }

 private:
  std::unique_ptr<ColumnReader> field_;
  NullMask nulls_;
  Buffer records_;  // the validity of the rows being read
};

}  // namespace

std::unique_ptr<ColumnReader> open_field_of(const Node& record, std::unique_ptr<ColumnReader> field,
                                            SegmentReader& segment) {
  return std::make_unique<FieldReader>(record, std::move(field), segment);
}

}  // namespace colstash::detail
