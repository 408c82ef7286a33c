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
    entry.decoded_bytes = check_tree(detail::Node::read(reader, schema), schema);
  } catch (const Error&) {
    entry.decoded_bytes = 0;  // the reader will refuse the same tree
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
  const std::uint64_t room = (size - kSmallestFooter) / sizeof(SegmentEntry);

  if (head.chunk_count <= room && head.dictionary_count <= room - head.chunk_count) {
    const std::optional<Schema> schema = schema_of({footer, size});
    for (std::size_t i = 0; i < head.chunk_count + head.dictionary_count; ++i) {
      std::byte* place = footer + sizeof(FooterHead) + i * sizeof(SegmentEntry);
      auto entry = load<SegmentEntry>(place);
      if (entry.offset <= offset && entry.size <= offset - entry.offset) {
        const Bytes segment(bytes.data() + entry.offset, entry.size);
        entry.checksum = detail::checksum(segment);
        if (schema && i < head.chunk_count) {
          repair_decoded_bytes(segment, *schema, entry);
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
