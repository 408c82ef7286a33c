#include "serde/column/flat_column.h"

#include "serde/column/column_filling.h"

namespace colstash::detail {
namespace {

Bytes values_of(const Column& column) {
  if (column.layout() == Layout::bytes) {
    return {column.data(), column.offsets().empty() ? 0 : column.offsets().back()};
  }
  return {column.data(), column.size() * value_width(column.field())};
}

void write_bytes(Bytes bytes, Buffer& out) {
  write_varint(out, bytes.size());
  out.append(bytes.data(), bytes.size());
}

void read_bytes(ByteReader& reader, Buffer& out) {
  const Bytes bytes = reader.take(reader.varint());
  out.append(bytes.data(), bytes.size());
}

}  // namespace

std::uint64_t flat_bytes(const Column& column) {
  std::uint64_t bytes =
      column.validity().size() + column.offsets().size_bytes() + values_of(column).size();
  for (const Column& child : column.children()) {
    bytes += flat_bytes(child);
  }
  return bytes;
}

void write_flat(const Column& column, Buffer& out) {
  write_varint(out, column.size());
  write_bytes(std::as_bytes(column.validity()), out);
  write_bytes(std::as_bytes(column.offsets()), out);
  write_bytes(values_of(column), out);
  for (const Column& child : column.children()) {
    write_flat(child, out);
  }
}

void read_flat(ByteReader& reader, Column& out) {
  set_size(out, reader.varint());
  read_bytes(reader, buffers_of(out).validity);
  read_bytes(reader, buffers_of(out).offsets);
  buffers_of(out).lent = reader.take(reader.varint()).data();
  for (std::size_t index = 0; index < out.children().size(); ++index) {
    read_flat(reader, out.child(index));
  }
}

}  // namespace colstash::detail
