#include "serde/format/footer.h"

#include <algorithm>
#include <bit>
#include <ranges>

#include "serde/encodings/features.h"
#include "serde/format/footer_layout.h"
#include "serde/schema/schema_codec.h"

namespace colstash::detail {
namespace {

FooterHead head_of(Bytes footer) {
  return load<FooterHead>(footer.data());
}

SegmentEntry entry_at(Bytes footer, std::size_t index) {
  return load<SegmentEntry>(footer.data() + sizeof(FooterHead) + index * sizeof(SegmentEntry));
}

// The type table, then the summaries.
Bytes after_directory(Bytes footer) {
  return footer.first(footer.size() - kTrailerSize)
      .subspan(sizeof(FooterHead) + head_of(footer).directory_size());
}

bool is_chunk(const Footer& footer, const SegmentEntry& segment) {
  const auto chunks = std::views::iota(std::size_t{0}, footer.chunk_count());
  return std::ranges::binary_search(chunks, segment.offset, {},
                                    [&](std::size_t index) { return footer.chunk(index).offset; });
}

}  // namespace

std::uint32_t Footer::version() const {
  return head_of(bytes_).version;
}

std::uint64_t Footer::rows() const {
  return head_of(bytes_).rows;
}

bool Footer::mixed() const {
  return (head_of(bytes_).flags & FooterHead::kMixed) != 0;
}

std::uint64_t Footer::checksum() const {
  return load<Trailer>(bytes_.last(kTrailerSize).data()).checksum;
}

std::uint64_t Footer::file_size() const {
  return head_of(bytes_).offset + bytes_.size();
}

std::size_t Footer::chunk_count() const {
  return head_of(bytes_).chunk_count;
}

SegmentEntry Footer::chunk(std::size_t index) const {
  return entry_at(bytes_, index);
}

std::uint64_t Footer::first_row(std::size_t chunk) const {
  const FooterHead head = head_of(bytes_);
  if (chunk == head.chunk_count) {
    return head.rows;
  }
  if (head.version != 1) {
    const std::byte* first_rows = bytes_.data() + sizeof(FooterHead) + head.entries_size();
    return load<std::uint64_t>(first_rows + chunk * sizeof(std::uint64_t));
  }
  std::uint64_t rows = 0;
  for (std::size_t index = 0; index < chunk; ++index) {
    rows += entry_at(bytes_, index).rows;
  }
  return rows;
}

std::size_t Footer::dictionary_count() const {
  return head_of(bytes_).dictionary_count;
}

SegmentEntry Footer::dictionary(std::size_t index) const {
  return entry_at(bytes_, chunk_count() + index);
}

ByteReader Footer::summary_reader(const SegmentEntry& chunk) const {
  ByteReader reader(after_directory(bytes_));
  reader.take(head_of(bytes_).type_table_size);
  reader.take(chunk.summary_offset);
  return version() == 1 ? reader : ByteReader(reader.take(reader.varint()));
}

ChunkSummary Footer::summary(const SegmentEntry& chunk) const {
  ByteReader reader = summary_reader(chunk);
  return ChunkSummary::read(reader);
}

Outline Footer::outline(const SegmentEntry& chunk, const Schema& schema) const {
  ByteReader reader = summary_reader(chunk);
  ChunkSummary::read(reader);
  if (version() == 1) {
    return Outline::from_version_1(reader, is_table(schema), chunk.whole(), chunk.rows);
  }
  return {reader.rest(), chunk.whole()};
}

std::vector<Part> Footer::parts(const SegmentEntry& segment) const {
  if (version() == 1 || !is_chunk(*this, segment)) {
    return {segment.whole()};
  }
  return outline(segment, {}).chunk_parts();
}

std::vector<SegmentEntry> Footer::segments() const {
  std::vector<SegmentEntry> entries;
  for (std::size_t i = 0; i < chunk_count() + dictionary_count(); ++i) {
    const SegmentEntry entry = entry_at(bytes_, i);
    if (i < chunk_count() || entry.size != 0) {
      entries.push_back(entry);
    }
  }
  std::ranges::sort(entries, {}, &SegmentEntry::offset);
  return entries;
}

std::vector<std::uint64_t> Footer::alternative_rows(std::size_t begin_chunk,
                                                    std::size_t end_chunk) const {
  std::vector<std::uint64_t> totals;
  for (std::size_t index = begin_chunk; index < end_chunk; ++index) {
    summary(chunk(index)).add_alternative_rows(totals);
  }
  return totals;
}

Bytes Footer::type_table() const {
  return ByteReader(after_directory(bytes_)).take(head_of(bytes_).type_table_size);
}

Schema Footer::schema() const {
  ByteReader reader(type_table());
  check_features(reader);
  return read_schema(reader);
}

std::array<std::byte, kHeaderSize> block_header(std::uint32_t version) {
  return std::bit_cast<std::array<std::byte, kHeaderSize>>(FileHeader{kMagic, version, 0});
}

}  // namespace colstash::detail
