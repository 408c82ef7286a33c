#include "serde/format/outline.h"

#include <utility>

#include "colstash/limits.h"

namespace colstash::detail {
namespace {

constexpr std::uint64_t kHasLow = 1;
constexpr std::uint64_t kHasHigh = 2;
constexpr std::uint64_t kHasPart = 4;
constexpr std::uint64_t kHasChildren = 8;
constexpr std::uint64_t kHasSources = 16;
constexpr unsigned kFlagBitsInVersion1 = 2;

bool is_signed(NumberType type) {
  return type.kind != NumberType::Kind::unsigned_integer;
}

std::string shortest_bytes(const Int256& key, NumberType type) {
  const auto* bytes = reinterpret_cast<const char*>(key.words.data());
  std::size_t size = type.width;
  while (size > 1 &&
         bytes[size - 1] == (is_signed(type) && (bytes[size - 2] & 0x80) != 0 ? '\xFF' : '\0')) {
    --size;
  }
  return {bytes, size};
}

Int256 key_from(const std::string& bytes, NumberType type) {
  require_sound(!bytes.empty() && bytes.size() <= type.width, "a bound does not suit its column");
  return Int256::load(bytes.data(), bytes.size(), is_signed(type));
}

ColumnSummary read_bounds(ByteReader& reader, std::uint64_t head, unsigned flag_bits) {
  ColumnSummary summary{.nulls = head >> flag_bits};
  if ((head & kHasLow) != 0) {
    summary.low = reader.text();
  }
  if ((head & kHasHigh) != 0) {
    summary.high = reader.text();
  }
  return summary;
}

std::uint64_t flags_of(const NodeSummary& node) {
  return (node.column.low ? kHasLow : 0) | (node.column.high ? kHasHigh : 0) |
         (node.part ? kHasPart : 0) | (node.children.empty() ? 0 : kHasChildren) |
         (node.part && !node.sources.empty() ? kHasSources : 0);
}

Part read_part(ByteReader& reader, const Part& chunk) {
  const std::uint64_t words = chunk.size / kFormatAlignment;
  const std::uint64_t offset = reader.varint();
  const std::uint64_t size = reader.varint();
  require_sound(size != 0 && offset <= words && size <= words - offset,
                "a column lies outside its chunk");
  return {.offset = chunk.offset + offset * kFormatAlignment,
          .size = size * kFormatAlignment,
          .checksum = reader.read<std::uint64_t>(),
          .column = chunk.column};
}

}  // namespace

std::uint64_t total_size(std::span<const Part> parts) {
  std::uint64_t size = 0;
  for (const Part& part : parts) {
    size += part.size;
  }
  return size;
}

void ColumnSummary::set_keys(const KeyRange& keys, NumberType type) {
  low = shortest_bytes(keys.low, type);
  high = shortest_bytes(keys.high, type);
}

std::optional<KeyRange> ColumnSummary::keys(NumberType type) const {
  if (!low || !high) {
    return std::nullopt;
  }
  return KeyRange{key_from(*low, type), key_from(*high, type)};
}

void write_outline(Buffer& out, const NodeSummary& node) {
  const std::size_t start = out.size();
  write_varint(out, node.column.nulls << Outline::kFlagBits | flags_of(node));
  if (node.part) {
    write_varint(out, node.part->offset / kFormatAlignment);
    write_varint(out, node.part->size / kFormatAlignment);
    out.push(node.part->checksum);
  }
  if ((flags_of(node) & kHasSources) != 0) {
    out.push(static_cast<std::uint8_t>(node.sources.size()));
    for (const std::size_t source : node.sources) {
      out.push(static_cast<std::uint32_t>(source));
    }
  }
  if (!node.children.empty()) {
    write_varint(out, node.rows);
    write_varint(out, node.children.size());
  }
  std::size_t position = out.size();
  out.extend<std::uint32_t>(node.children.size());
  if (node.column.low) {
    write_text(out, *node.column.low);
  }
  if (node.column.high) {
    write_text(out, *node.column.high);
  }
  for (const NodeSummary& child : node.children) {
    store(out.data() + position, static_cast<std::uint32_t>(out.size() - start));
    position += sizeof(std::uint32_t);
    write_outline(out, child);
  }
}

Outline::Outline(Bytes bytes, const Part& chunk) : bytes_(bytes), chunk_(chunk) {
  ByteReader reader(bytes);
  head_ = reader.varint();
  if ((head_ & kHasPart) != 0) {
    part_ = read_part(reader, chunk);
  }
  if ((head_ & kHasSources) != 0) {
    sources_ = reader.take(reader.read<std::uint8_t>() * sizeof(std::uint32_t));
  }
  if ((head_ & kHasChildren) != 0) {
    rows_ = reader.varint();
    const std::uint64_t count = reader.varint();
    require_sound(count <= limits::kFields && rows_ <= limits::kValueSize,
                  "a column has too many rows or fields");
    children_ = reader.take(count * sizeof(std::uint32_t));
  }
  bounds_ = reader.rest();
}

Outline Outline::from_version_1(ByteReader& columns, bool of_table, const Part& chunk,
                                std::uint64_t rows) {
  NodeSummary table{.rows = rows};
  for (std::uint64_t left = columns.varint(); left > 0; --left) {
    const std::uint64_t head = columns.varint();
    table.children.push_back({.column = read_bounds(columns, head, kFlagBitsInVersion1)});
  }
  require_sound(of_table || table.children.size() == 1,
                "a chunk's summary has the wrong number of columns");
  auto bytes = std::make_shared<Buffer>();
  write_outline(*bytes, of_table ? table : table.children[0]);
  Outline outline(bytes->view(), chunk);
  outline.owner_ = std::move(bytes);
  return outline;
}

ColumnSummary Outline::summary() const {
  ByteReader reader(bounds_);
  return read_bounds(reader, head_, kFlagBits);
}

std::vector<std::size_t> Outline::sources() const {
  std::vector<std::size_t> fields;
  for (ByteReader reader(sources_); !reader.rest().empty();) {
    fields.push_back(reader.read<std::uint32_t>());
  }
  return fields;
}

Outline Outline::child(std::size_t index) const {
  require_sound(index < child_count(), "a chunk's summary lacks a column");
  ByteReader reader(bytes_);
  reader.take(load<std::uint32_t>(children_.data() + index * sizeof(std::uint32_t)));
  Part chunk = chunk_;
  chunk.column = chunk_.column != 0 ? chunk_.column : index + 1;
  Outline child(reader.rest(), chunk);
  require_sound(child.part_.has_value() == part_.has_value(),
                "a chunk's summary places only some of its columns");
  child.owner_ = owner_;
  return child;
}

std::vector<Part> Outline::chunk_parts() const {
  if (!part_) {
    return {chunk_};
  }
  std::vector<Part> parts;
  add_parts(0, parts);
  require_sound(parts.back().end() == chunk_.end(), "a chunk's columns leave part of it out");
  return parts;
}

// Each part must begin where the last ended, so no summary makes this visit a node twice.
void Outline::add_parts(std::size_t depth, std::vector<Part>& parts) const {
  require_sound(depth <= limits::kNesting + 1 && part_ &&
                    part_->offset == (parts.empty() ? chunk_.offset : parts.back().end()),
                "a chunk's columns are not end to end");
  parts.push_back(*part_);
  for (std::size_t index = 0; index < child_count(); ++index) {
    child(index).add_parts(depth + 1, parts);
  }
}

}  // namespace colstash::detail
