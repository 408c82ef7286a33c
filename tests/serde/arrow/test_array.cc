#include "test_array.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <memory>

#include "serde/arrow/node.h"

namespace colstash::testing {
namespace {

struct BuiltNode final : detail::Node<ArrowArray> {
  std::vector<std::vector<char>> storage;
  std::vector<const void*> pointers;
};

/// Reads a signed integer of any width.
std::int64_t integer_at(const void* buffer, std::int64_t index, std::size_t width) {
  std::uint64_t value = 0;
  std::memcpy(&value, static_cast<const char*>(buffer) + index * static_cast<std::int64_t>(width),
              width);
  const std::size_t unused = 64 - 8 * width;
  return static_cast<std::int64_t>(value << unused) >> unused;
}

bool bit_at(const void* buffer, std::int64_t index) {
  return (integer_at(buffer, index / 8, 1) >> (index % 8) & 1) != 0;
}

std::string text_at(const void* buffer, std::int64_t begin, std::int64_t size) {
  return size == 0 ? "" : std::string(static_cast<const char*>(buffer) + begin, size);
}

std::string describe_row(const Field& field, const ArrowArray& array, std::int64_t row);

std::string describe_list(const Field& field, const ArrowArray& array, std::int64_t begin,
                          std::int64_t size) {
  std::string text = "[";
  for (std::int64_t index = 0; index < size; ++index) {
    text += index == 0 ? "" : ",";
    text += describe_row(field.children[0], *array.children[0], begin + index);
  }
  return text + "]";
}

std::string describe_record(const Field& field, const ArrowArray& array, std::int64_t at) {
  std::string text = "{";
  for (std::size_t index = 0; index < field.children.size(); ++index) {
    text += index == 0 ? "" : ",";
    text += describe_row(field.children[index], *array.children[index], at);
  }
  return text + "}";
}

std::string describe_union(const Field& field, const ArrowArray& array, std::int64_t at) {
  const std::int64_t code = integer_at(array.buffers[0], at, 1);
  const auto& codes = field.type_codes;
  const std::int64_t child = codes.empty() ? code : std::ranges::find(codes, code) - codes.begin();
  const std::int64_t row =
      field.type == Type::dense_union ? integer_at(array.buffers[1], at, 4) : at;
  const Field& chosen = field.children.at(child);
  return chosen.name + ":" + describe_row(chosen, *array.children[child], row);
}

std::string describe_run(const Field& field, const ArrowArray& array, std::int64_t at) {
  const ArrowArray& ends = *array.children[0];
  const std::size_t width = value_width({.type = *field.run_end_type});
  std::int64_t run = 0;
  while (run < ends.length && integer_at(ends.buffers[1], ends.offset + run, width) <= at) {
    ++run;
  }
  Field values = field;
  values.run_end_type.reset();
  return describe_row(values, *array.children[1], run);
}

std::string describe_view(const ArrowArray& array, std::int64_t at) {
  const auto word = [&](int index) { return integer_at(array.buffers[1], at * 4 + index, 4); };
  std::string text = word(0) <= 12 ? text_at(array.buffers[1], at * 16 + 4, word(0))
                                   : text_at(array.buffers[2 + word(2)], word(3), word(0));
  EXPECT_EQ(text_at(array.buffers[1], at * 16, 16),
            word(0) <= 12 ? inline_view(text) : far_view(text, word(2), word(3)));
  return text;
}

std::string describe_value(const Field& field, const ArrowArray& array, std::int64_t at) {
  const bool large = field.type == Type::large_string || field.type == Type::large_list ||
                     field.type == Type::large_list_view;
  const auto offset = [&](int buffer, std::int64_t index) {
    return integer_at(array.buffers[buffer], index, large ? 8 : 4);
  };
  switch (field.type) {
    case Type::boolean:
      return bit_at(array.buffers[1], at) ? "true" : "false";
    case Type::string:
    case Type::large_string:
      return text_at(array.buffers[2], offset(1, at), offset(1, at + 1) - offset(1, at));
    case Type::string_view:
      return describe_view(array, at);
    case Type::fixed_binary:
      return text_at(array.buffers[1], at * field.size, field.size);
    case Type::list:
    case Type::large_list:
    case Type::map:
      return describe_list(field, array, offset(1, at), offset(1, at + 1) - offset(1, at));
    case Type::list_view:
    case Type::large_list_view:
      return describe_list(field, array, offset(1, at), offset(2, at));
    case Type::fixed_list:
      return describe_list(field, array, at * field.size, field.size);
    case Type::record:
      return describe_record(field, array, at);
    case Type::dictionary:
      return describe_row(field.children[0], *array.dictionary,
                          integer_at(array.buffers[1], at, value_width(field)));
    default:
      return std::to_string(integer_at(array.buffers[1], at, value_width(field)));
  }
}

std::string describe_row(const Field& field, const ArrowArray& array, std::int64_t row) {
  if (row < 0 || row >= array.length) {
    return "<out of range>";
  }
  const std::int64_t at = array.offset + row;
  if (field.run_end_type) {
    return describe_run(field, array, at);
  }
  if (layout_of(field.type) == Layout::alternatives) {
    return describe_union(field, array, at);
  }
  const bool null =
      field.type == Type::null ||
      (array.null_count != 0 && array.buffers[0] != nullptr && !bit_at(array.buffers[0], at));
  return null ? "null" : describe_value(field, array, at);
}

}  // namespace

std::string bits(std::string_view flags) {
  std::string bitmap((flags.size() + 7) / 8, '\0');
  for (std::size_t index = 0; index < flags.size(); ++index) {
    bitmap[index / 8] = static_cast<char>(bitmap[index / 8] | (flags[index] - '0') << (index % 8));
  }
  return bitmap;
}

TestArray TestArray::slice(std::int64_t begin, std::int64_t count) const {
  TestArray sliced = *this;
  sliced.offset += begin;
  sliced.length = count;
  return sliced;
}

TestArray TestArray::valid(std::string_view flags) const {
  TestArray masked = *this;
  masked.buffers[0] = bits(flags);
  return masked;
}

OwnedArrowArray TestArray::build() const {
  auto node = std::make_unique<BuiltNode>();
  for (const RawBuffer& buffer : buffers) {
    const std::string shifted = " " + buffer.value_or("");
    const char* start = node->storage.emplace_back(shifted.begin(), shifted.end()).data() + 1;
    node->pointers.push_back(buffer ? start : nullptr);
  }
  for (const TestArray& child : children) {
    node->children.push_back(child.build());
  }
  if (!dictionary.empty()) {
    node->dictionary = dictionary.front().build();
  }
  ArrowArray array{};
  array.length = length;
  array.null_count = null_count;
  array.offset = offset;
  array.n_buffers = std::ssize(buffers);
  array.buffers = node->pointers.data();
  return detail::publish<ArrowArray>(array, std::move(node));
}

TestArray strings(const Rows& values) {
  std::vector<std::int32_t> offsets{0};
  std::string bytes;
  for (const std::string& value : values) {
    bytes += value;
    offsets.push_back(static_cast<std::int32_t>(bytes.size()));
  }
  return {std::ssize(values), {std::nullopt, raw(offsets), bytes}};
}

TestArray lists(const std::vector<std::int32_t>& offsets, TestArray elements) {
  return {std::ssize(offsets) - 1, {std::nullopt, raw(offsets)}, {std::move(elements)}};
}

TestArray records(std::vector<TestArray> columns) {
  return {columns.front().length, {std::nullopt}, std::move(columns)};
}

TestArray encoded(const std::vector<std::int32_t>& indices, TestArray entries) {
  TestArray array = numbers(indices);
  array.dictionary.push_back(std::move(entries));
  return array;
}

std::string far_view(std::string_view text, std::int32_t buffer, std::int32_t offset) {
  return inline_view(text).substr(0, 8) + raw<std::int32_t>({buffer, offset});
}

std::string inline_view(std::string_view text) {
  std::string view = raw<std::int32_t>({static_cast<std::int32_t>(text.size())}).append(text);
  view.resize(16);
  return view;
}

Field nullable(std::string name, Type type, std::vector<Field> children) {
  return {.name = std::move(name), .type = type, .nullable = true, .children = std::move(children)};
}

Schema table(std::vector<Field> columns) {
  return {.type = Type::record, .children = std::move(columns)};
}

OwnedArrowStream stream_of(const Schema& schema, std::vector<TestArray> batches) {
  OwnedArrowSchema exported = export_schema(schema);
  if (!is_table(schema)) {
    exported = OwnedArrowSchema(exported->children[0]);
  }
  return make_arrow_stream(std::move(exported),
                           [rest = std::move(batches), next = std::size_t{0}]() mutable {
                             return next < rest.size() ? rest[next++].build() : OwnedArrowArray();
                           });
}

Rows describe(const Field& field, const ArrowArray& array) {
  Rows rows;
  for (std::int64_t row = 0; row < array.length; ++row) {
    rows.push_back(describe_row(field, array, row));
  }
  return rows;
}

Rows drain(const Field& field, OwnedArrowStream stream) {
  ArrowReader reader(std::move(stream));
  EXPECT_EQ(reader.schema(), field);
  Rows rows;
  while (const OwnedArrowArray batch = reader.next()) {
    std::ranges::move(describe(field, *batch), std::back_inserter(rows));
  }
  return rows;
}

Block write_block(const Schema& schema, const std::vector<TestArray>& batches, ChunkLimits limits) {
  BlockWriter writer(schema, {}, limits);
  for (const TestArray& batch : batches) {
    EXPECT_EQ(append_arrow(writer, *batch.build()), static_cast<std::size_t>(batch.length));
  }
  return writer.finish().value();
}

Rows read_block(const Block& block, const ScanOptions& options) {
  Scan scan = block.scan(options);
  const Schema schema = table_schema(scan.schema());
  return drain(schema, export_stream(std::move(scan)));
}

}  // namespace colstash::testing
