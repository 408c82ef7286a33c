#include "serde/write/column_encoder.h"

#include <utility>

#include "serde/column/nulls.h"
#include "serde/encodings/numbers.h"
#include "serde/encodings/strings.h"
#include "serde/schema/types.h"
#include "serde/write/entry_bounds.h"
#include "serde/write/predicted_fields.h"

namespace colstash::detail {
namespace {

// A dictionary keeps its entries even if no row uses them.
bool holds_nothing(const Column& column) {
  return column.size() == 0 && column.layout() != Layout::dictionary &&
         std::ranges::all_of(column.children(), holds_nothing);
}

// A union leaves out its last alternatives if they hold nothing.
std::size_t children_to_write(const Column& column) {
  std::size_t count = column.children().size();
  while (column.layout() == Layout::alternatives && count > 1 &&
         holds_nothing(column.child(count - 1))) {
    --count;
  }
  return count;
}

NodeSummary write_bare_node(Buffer& out) {
  const Part part{.offset = out.size(), .size = sizeof(NodeHeader)};
  out.push(NodeHeader{part.size, 0, 0});
  return {.part = part};
}

}  // namespace

void check_sizes(const Column& column) {
  const bool has_ends = column.layout() == Layout::bytes || column.layout() == Layout::list;
  if (column.layout() == Layout::bytes && buffers_of(column).values.size() > limits::kValueSize) {
    fail(ErrorCode::limit_exceeded, "field '", column.field().name,
         "' holds 2 GiB or more of strings in one record");
  }
  if (has_ends && !column.offsets().empty() && column.offsets().back() > limits::kValueSize) {
    fail(ErrorCode::limit_exceeded, "field '", column.field().name, "' holds more than ",
         limits::kValueSize, " elements in one record");
  }
  for (const Column& child : column.children()) {
    check_sizes(child);
  }
}

NodeSummary ColumnEncoder::encode(const Column& column, FieldHistory& history) {
  const std::size_t start = out_.size();
  const std::size_t rows = column.size();
  const std::size_t valid = column.validity().empty() ? rows : count_valid(column.validity());
  out_.extend(sizeof(NodeHeader));
  decoded_bytes_ += detail::decoded_bytes(column.field(), rows);
  if (valid != 0 && valid != rows) {
    encode_numbers({kUint8, column.validity().data(), rows}, options(history.null_mask), out_);
  }

  ColumnSummary summary{.nulls = rows - valid};
  const std::size_t children = children_to_write(column);
  if (column.layout() == Layout::alternatives) {
    out_.push(std::uint64_t{children});
  } else if (column.layout() == Layout::dictionary) {
    out_.push(history.dictionary_ids.empty() ? kNoDictionary : history.dictionary_ids.back());
  }
  if (column.layout() == Layout::bytes) {
    encode_bytes(column, valid, history, summary);
  } else if (valid != 0 && column.layout() == Layout::list) {
    encode_lengths(column, valid, history.values);
  } else if (valid != 0 && column.layout() != Layout::record) {
    const NumberType type = number_type(column.field());
    const KeyRange keys = encode_valid(column, type, column.data(), valid, history.values);
    if (meaning_of(column.field().type) != Meaning::none) {
      summary.set_keys(keys, type);
    } else if (column.layout() == Layout::dictionary && depth_ != 0) {
      set_entry_bounds(column, out_.reservation(), summary);
    }
  }

  NodeSummary node{std::move(summary), rows, Part{.offset = start, .size = out_.size() - start}};
  node.children.reserve(column.children().size());
  history.children.resize(column.children().size());
  const bool was_in_list = std::exchange(in_list_, in_list_ || column.layout() == Layout::list);
  for (std::size_t i = 0; i < children; ++i) {
    const bool bare = column.layout() == Layout::alternatives && holds_nothing(column.child(i));
    node.children.push_back(bare ? write_bare_node(out_)
                                 : encode(column.child(i), history.children[i]));
  }
  in_list_ = was_in_list;
  if (column.layout() == Layout::record && depth_ != 0) {
    write_predictions(column.field(), node.children, history.predictions, used_, out_);
  }
  store(out_.data() + start, NodeHeader{out_.size() - start, static_cast<std::uint32_t>(rows),
                                        static_cast<std::uint32_t>(rows - valid)});
  return node;
}

EncodeOptions ColumnEncoder::options(EncodingHistory& history) const {
  return {.scratch = out_.reservation(),
          .depth = depth_,
          .history = &history,
          .used = &used_,
          .prefer_lending = in_list_};
}

KeyRange ColumnEncoder::encode_valid(const Column& column, NumberType type, const void* values,
                                     std::size_t valid, EncodingHistory& history) {
  Buffer packed(out_.reservation());
  if (valid != column.size()) {
    drop_nulls(values, type.width, column.validity(), packed.extend(valid * type.width));
    values = packed.data();
  }
  return encode_numbers({type, values, valid}, options(history), out_);
}

void ColumnEncoder::encode_bytes(const Column& column, std::size_t valid, FieldHistory& history,
                                 ColumnSummary& summary) {
  const std::uint64_t total = valid == 0 ? 0 : column.offsets().back();
  out_.push(total);
  decoded_bytes_ += total;
  if (valid == 0) {
    return;
  }

  // Null strings are empty, so only their offsets need to go.
  const std::uint32_t* offsets = column.offsets().data();
  Buffer packed(out_.reservation());
  if (valid != column.size()) {
    auto* kept = packed.extend<std::uint32_t>(valid + 1);
    kept[0] = 0;
    drop_nulls(offsets + 1, sizeof(std::uint32_t), column.validity(), kept + 1);
    offsets = kept;
  }
  static constexpr std::array<char, Buffer::kPadding> kNoBytes{};
  const char* bytes = total == 0 ? kNoBytes.data() : reinterpret_cast<const char*>(column.data());
  const Strings values{offsets, bytes, valid};
  StringBounds bounds = history.shared
                            ? encode_shared(values, *history.shared, options(history.values), out_)
                            : encode_strings(values, options(history.values), out_);
  summary.low = std::move(bounds.low);
  summary.high = std::move(bounds.high);
}

void ColumnEncoder::encode_lengths(const Column& column, std::size_t valid,
                                   EncodingHistory& history) {
  const std::span<const std::uint32_t> offsets = column.offsets();
  Buffer buffer(out_.reservation());
  auto* lengths = buffer.extend<std::uint32_t>(column.size());
  for (std::size_t row = 0; row + 1 < offsets.size(); ++row) {
    lengths[row] = offsets[row + 1] - offsets[row];
  }
  encode_valid(column, kUint32, lengths, valid, history);
}

}  // namespace colstash::detail
