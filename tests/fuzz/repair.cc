#include "repair.h"

#include "serde/format/footer_layout.h"
#include "serde/format/node.h"

namespace colstash::fuzz {
namespace {

using detail::Bytes;
using detail::FooterHead;
using detail::load;
using detail::SegmentEntry;
using detail::store;

// The schema, if the type table is still one.
std::optional<Schema> schema_of(Bytes footer) {
  try {
    return detail::Footer(footer).schema();
  } catch (const Error&) {
    return std::nullopt;
  }
}

void repair_decoded_bytes(Bytes segment, const Schema& schema, SegmentEntry& entry) {
  try {
    detail::ByteReader reader(segment);
    entry.decoded_bytes = check_tree(detail::Node::read(reader, schema));
  } catch (const Error&) {
    entry.decoded_bytes = 0;  // the reader will refuse the same tree
  }
}

// `parts_left` bounds the work, since a damaged outline may lead back to itself.
void repair_parts(const detail::Outline& outline, std::vector<std::byte>& block, int& parts_left) {
  if (!outline.part() || --parts_left < 0) {
    return;
  }
  detail::ByteReader reader(outline.bytes());
  for (int varint = 0; varint < 3; ++varint) {  // its head, and its part's offset and size
    reader.varint();
  }
  const Bytes part = Bytes(block).subspan(outline.part()->offset, outline.part()->size);
  store(block.data() + (reader.rest().data() - block.data()), detail::checksum(part));
  for (std::size_t index = 0; index < outline.child_count(); ++index) {
    repair_parts(outline.child(index), block, parts_left);
  }
}

void repair_outline(Bytes footer, const Schema& schema, const SegmentEntry& entry,
                    std::vector<std::byte>& block) {
  try {
    int parts_left = 1000;
    repair_parts(detail::Footer(footer).outline(entry, schema), block, parts_left);
  } catch (const Error&) {
    return;  // the reader will refuse the same outline, if it goes there
  }
}

}  // namespace

void repair_block(std::vector<std::byte>& bytes) {
  constexpr std::size_t kSmallestFooter = sizeof(FooterHead) + detail::kTrailerSize;
  if (bytes.size() < detail::kHeaderSize + kSmallestFooter) {
    return;
  }
  std::byte* trailer = bytes.data() + bytes.size() - detail::kTrailerSize;
  const auto size = load<std::uint64_t>(trailer);
  if (size < kSmallestFooter || size > bytes.size() - detail::kHeaderSize) {
    return;
  }
  const std::size_t offset = bytes.size() - size;
  std::byte* footer = bytes.data() + offset;
  const auto head = load<FooterHead>(footer);
  const std::uint64_t room = size - kSmallestFooter;

  if (head.chunk_count <= room && head.dictionary_count <= room && head.directory_size() <= room) {
    const std::optional<Schema> schema = schema_of({footer, size});
    for (std::size_t i = 0; i < head.chunk_count + head.dictionary_count; ++i) {
      std::byte* place = footer + sizeof(FooterHead) + i * sizeof(SegmentEntry);
      auto entry = load<SegmentEntry>(place);
      if (entry.offset <= offset && entry.size <= offset - entry.offset) {
        const Bytes segment(bytes.data() + entry.offset, entry.size);
        entry.checksum = detail::checksum(segment);
        if (schema && i < head.chunk_count) {
          repair_decoded_bytes(segment, *schema, entry);
          repair_outline({footer, size}, *schema, entry, bytes);
        }
        store(place, entry);
      }
    }
  }
  store(trailer + offsetof(detail::Trailer, checksum), detail::checksum({footer, trailer}));
}

void repair_manifest(std::vector<std::byte>& bytes) {
  if (bytes.size() >= sizeof(std::uint64_t)) {
    std::byte* last = bytes.data() + bytes.size() - sizeof(std::uint64_t);
    store(last, detail::checksum({bytes.data(), last}));
  }
}

}  // namespace colstash::fuzz
