// Validates the header and footer of a block that came from outside.
#include "colstash/inspect.h"
#include "colstash/limits.h"
#include "serde/format/footer.h"
#include "serde/format/footer_layout.h"

namespace colstash::detail {
namespace {

// The segments must cover the file between its header and its footer, exactly.
void check_segments(const Footer& footer, std::uint64_t footer_offset) {
  std::uint64_t offset = kHeaderSize;
  for (const SegmentEntry& segment : footer.segments()) {
    require_sound(segment.offset == offset && offset <= footer_offset && segment.size != 0 &&
                      segment.size % kFormatAlignment == 0 &&
                      segment.size <= footer_offset - offset,
                  "the chunk directory does not match the layout of the block");
    require_sound(segment.rows <= limits::kValueSize, "a segment has too many rows");
    offset += segment.size;
  }
  require_sound(offset == footer_offset, "the chunk directory leaves part of the block out");
}

void check_summary(const ChunkSummary& summary, std::uint64_t rows, const Footer& footer,
                   const Schema& schema) {
  for (const std::uint64_t id : summary.dictionaries) {
    require_sound(id < footer.dictionary_count() && footer.dictionary(id).size != 0,
                  "a chunk needs a dictionary that the block lacks");
  }
  const bool is_union = layout_of(schema.type) == Layout::alternatives;
  require_sound(summary.alternative_rows.size() <= (is_union ? schema.children.size() : 0),
                "a chunk counts a type that the type table lacks");
  std::uint64_t typed_rows = 0;
  for (const std::uint64_t count : summary.alternative_rows) {
    require_sound(count <= rows, "a type has more rows than its chunk");
    typed_rows += count;
  }
  require_sound(!is_union || typed_rows == rows, "the rows of a chunk's types do not add up");
}

void check_chunks(const Footer& footer, const Schema& schema) {
  std::uint64_t rows = 0;
  std::uint64_t previous_offset = 0;
  std::vector<std::uint64_t> alternative_rows;
  for (std::size_t index = 0; index < footer.chunk_count(); ++index) {
    const SegmentEntry chunk = footer.chunk(index);
    require_sound(chunk.rows != 0 && chunk.rows <= kMaxChunkRows, "a chunk has a bad row count");
    require_sound(chunk.offset > previous_offset, "the chunks are out of order");
    const ChunkSummary summary = footer.summary(chunk);
    check_summary(summary, chunk.rows, footer, schema);
    require_sound(
        !is_table(schema) || footer.outline(chunk, schema).child_count() == schema.children.size(),
        "a chunk's summary has the wrong number of columns");
    require_sound(footer.version() == 1 || footer.first_row(index) == rows,
                  "a chunk does not begin at the row where the last ended");
    summary.add_alternative_rows(alternative_rows);
    previous_offset = chunk.offset;
    rows += chunk.rows;
  }
  require_sound(rows == footer.rows(), "the rows of the chunks do not add up");
  require_sound(footer.mixed() == is_mixed(alternative_rows), "the type flag is wrong");
}

}  // namespace

void check_version(std::uint32_t version) {
  require_sound(version != 0, "the format version is 0");
  if (version > kFormatVersion) {
    fail(ErrorCode::unsupported, "the block has format version ", version,
         ", and this version of colstash reads up to ", kFormatVersion, "; upgrade it");
  }
}

std::uint32_t header_version(Bytes header) {
  const auto fields = ByteReader(header).read<FileHeader>();
  require_sound(fields.magic == kMagic, "it does not begin as a colstash block does");
  require_sound(fields.zero == 0, "its header is damaged");
  return fields.version;
}

std::uint64_t footer_size(Bytes trailer) {
  const auto fields = ByteReader(trailer).read<Trailer>();
  require_sound(fields.magic == kMagic, "it does not end as a block does, so it may be cut short");
  require_sound(fields.footer_size >= sizeof(FooterHead) + kTrailerSize &&
                    fields.footer_size % kFormatAlignment == 0,
                "its footer has an impossible size");
  return fields.footer_size;
}

void check_footer_intact(Bytes footer) {
  require_sound(
      footer.size() >= kTrailerSize && footer_size(footer.last(kTrailerSize)) == footer.size(),
      "its footer has the wrong size");
  const Footer parsed(footer);
  require_sound(checksum(footer.first(footer.size() - kTrailerSize)) == parsed.checksum(),
                "its footer does not match its checksum");
  check_version(parsed.version());
}

void check_footer_structure(const Footer& footer) {
  const auto head = load<FooterHead>(footer.bytes().data());
  const std::uint64_t room = footer.bytes().size() - sizeof(FooterHead) - kTrailerSize;
  require_sound(head.zero == 0 && head.size == footer.bytes().size() &&
                    head.flags <= FooterHead::kMixed && head.chunk_count <= room &&
                    head.dictionary_count <= room && head.directory_size() <= room,
                "the head of its footer is not valid");
  const Schema schema = footer.schema();
  check_segments(footer, head.offset);
  check_chunks(footer, schema);
}

void check_part(const Part& part, const std::byte* bytes) {
  require_sound(checksum({bytes, part.size}) == part.checksum,
                "the data does not match its checksum");
}

}  // namespace colstash::detail
