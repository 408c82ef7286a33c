#include "serde/block/footer_builder.h"

#include "colstash/inspect.h"
#include "serde/format/footer_layout.h"

namespace colstash::detail {

FooterBuilder::FooterBuilder(Reservation* reservation)
    : chunks_(reservation), dictionaries_(reservation), summaries_(reservation) {}

void FooterBuilder::add(Bytes segment, SegmentSize size, std::uint64_t summary_offset,
                        BlockSink& sink, Buffer& entries) {
  entries.reserve(entries.size() + sizeof(SegmentEntry));
  sink.append(segment);
  entries.push(SegmentEntry{.offset = offset_,
                            .size = segment.size(),
                            .checksum = checksum(segment),
                            .rows = size.rows,
                            .decoded_bytes = size.decoded_bytes,
                            .summary_offset = summary_offset});
  offset_ += segment.size();
}

void FooterBuilder::add_chunk(Bytes segment, SegmentSize size, const ChunkSummary& summary,
                              Bytes outline, BlockSink& sink) {
  alternative_rows_.reserve(summary.alternative_rows.size());
  summaries_.reserve(0);
  const std::size_t summary_offset = summaries_.size();
  try {
    Buffer head(summaries_.reservation());
    summary.write(head);
    write_varint(summaries_, head.size() + outline.size());
    summaries_.append(head.data(), head.size());
    summaries_.append(outline.data(), outline.size());
    add(segment, size, summary_offset, sink, chunks_);
  } catch (...) {
    summaries_.resize(summary_offset);
    throw;
  }
  summary.add_alternative_rows(alternative_rows_);
  rows_ += size.rows;
}

std::uint64_t FooterBuilder::add_dictionary(Bytes segment, SegmentSize size, BlockSink& sink) {
  add(segment, size, 0, sink, dictionaries_);
  return dictionaries_.view<SegmentEntry>().size() - 1;
}

void FooterBuilder::skip_to_dictionary(std::uint64_t id) {
  while (dictionaries_.view<SegmentEntry>().size() < id) {
    dictionaries_.push(SegmentEntry{});
  }
}

void FooterBuilder::build(Bytes type_table, Buffer& out) const {
  const std::span<const SegmentEntry> chunks = chunks_.view<SegmentEntry>();
  out.clear();
  out.reserve(sizeof(FooterHead) + chunks_.size() + dictionaries_.size() +
              chunks.size() * sizeof(std::uint64_t) + type_table.size() + summaries_.size() +
              kFormatAlignment + kTrailerSize);
  out.extend(sizeof(FooterHead));
  out.append(chunks_.data(), chunks_.size());
  out.append(dictionaries_.data(), dictionaries_.size());
  std::uint64_t first_row = 0;
  for (const SegmentEntry& chunk : chunks) {
    out.push(first_row);
    first_row += chunk.rows;
  }
  out.append(type_table.data(), type_table.size());
  out.append(summaries_.data(), summaries_.size());
  pad(out);

  const std::uint64_t size = out.size() + kTrailerSize;
  store(out.data(), FooterHead{.zero = 0,
                               .size = size,
                               .version = kFormatVersion,
                               .flags = is_mixed(alternative_rows_) ? FooterHead::kMixed : 0,
                               .offset = offset_,
                               .rows = rows_,
                               .chunk_count = chunks.size(),
                               .dictionary_count = dictionaries_.view<SegmentEntry>().size(),
                               .type_table_size = type_table.size()});
  out.push(Trailer{size, checksum(out.view()), kMagic});
}

void FooterBuilder::reset() noexcept {
  chunks_.reset();
  dictionaries_.reset();
  summaries_.reset();
}

}  // namespace colstash::detail
