#include "serde/write/segment_writer.h"

#include "serde/block/sharing_notes.h"
#include "serde/encodings/features.h"
#include "serde/encodings/strings/shared.h"
#include "serde/format/checksum.h"
#include "serde/schema/schema_codec.h"

namespace colstash::detail {
namespace {

// A smaller chunk is one page of a file, so its columns are no quicker to read apart.
constexpr std::size_t kSmallestChunkWithParts = 4096;

void finish_parts(NodeSummary& node, Bytes chunk) {
  if (chunk.size() < kSmallestChunkWithParts) {
    node.part.reset();
    if (node.rows == 0) {
      node.children.clear();  // such as the fields of an alternative that the chunk does not use
    }
  } else if (node.part) {
    node.part->checksum = checksum(chunk.subspan(node.part->offset, node.part->size));
  }
  for (NodeSummary& child : node.children) {
    finish_parts(child, chunk);
  }
}

}  // namespace

void SegmentWriter::write_chunk(const Column& root, int depth, bool is_last, BlockSink& sink) {
  check_sizes(root);
  ChunkSummary summary;
  write_dictionaries(root, history_, depth, sink, summary.dictionaries);

  const auto write_values = [&](const Strings& values, bool for_fetching,
                                EncodingHistory& history) {
    return write_shared_values(values, for_fetching, history, depth, sink);
  };
  ColumnEncoder encoder(encoded_, depth, used_);
  NodeSummary nodes = encode_rows(
      root, encoder, {is_last, footer_, sink.sharing_notes(), write_values, summary.dictionaries});
  finish_parts(nodes, encoded_.view());
  Buffer outline(encoded_.reservation());
  write_outline(outline, nodes);
  if (root.layout() == Layout::alternatives) {
    for (const NodeSummary& alternative : nodes.children) {
      summary.alternative_rows.push_back(alternative.rows);
    }
  }
  footer_.add_chunk(encoded_.view(), {root.size(), encoder.decoded_bytes()}, summary,
                    outline.view(), sink);
}

NodeSummary SegmentWriter::encode_rows(const Column& root, ColumnEncoder& encoder,
                                       const ValueSharing::Chunk& chunk) {
  try {
    sharing_.share(root, history_, chunk);
    encoded_.clear();
    NodeSummary nodes = encoder.encode(root, history_);
    forget_shared_codes(history_);
    return nodes;
  } catch (...) {
    forget_shared_codes(history_);
    throw;
  }
}

// They are one node of binary, with no nulls.
ValueSharing::WrittenSegment SegmentWriter::write_shared_values(const Strings& values,
                                                                bool for_fetching,
                                                                EncodingHistory& history, int depth,
                                                                BlockSink& sink) {
  const std::uint64_t text = values.offsets[values.count];
  encoded_.renew(sizeof(NodeHeader));
  encoded_.push(text);
  const std::size_t stream = encoded_.size();
  const EncodeOptions options{
      .scratch = encoded_.reservation(), .depth = depth, .history = &history, .used = &used_};
  if (for_fetching) {
    strings::encode_for_fetching(values, options, encoded_);
  } else {
    encode_strings(values, options, encoded_);
  }
  store(encoded_.data(), NodeHeader{encoded_.size(), static_cast<std::uint32_t>(values.count), 0});
  const SegmentSize size{values.count, decoded_bytes({.type = Type::binary}, values.count) + text};
  const std::uint64_t id = footer_.add_dictionary(encoded_.view(), size, sink);
  if (SharingNotes* notes = sink.sharing_notes()) {
    notes->shared_bytes += encoded_.size();
  }
  return {id, strings::is_quick_to_fetch(encoded_.view().subspan(stream))};
}

void SegmentWriter::write_footer(const Schema& schema, Buffer& out) const {
  Buffer type_table(out.reservation());
  write_features(type_table, used_);
  write_schema(type_table, schema);
  footer_.build(type_table.view(), out);
}

void SegmentWriter::release_history() noexcept {
  history_ = {};
  dictionary_ids_.clear();
  sharing_.reset();
}

// Adds to `ids` those of every dictionary below `column`.
void SegmentWriter::write_dictionaries(const Column& column, FieldHistory& history, int depth,
                                       BlockSink& sink, std::vector<std::uint64_t>& ids) {
  if (column.dictionary() != history.dictionary) {
    history.dictionary_ids = column.dictionary()
                                 ? write_dictionary(*column.dictionary(), depth, sink)
                                 : std::vector<std::uint64_t>();
    history.dictionary = column.dictionary();
  }
  ids.insert(ids.end(), history.dictionary_ids.begin(), history.dictionary_ids.end());
  history.children.resize(column.children().size());
  for (std::size_t i = 0; i < column.children().size(); ++i) {
    write_dictionaries(column.child(i), history.children[i], depth, sink, ids);
  }
}

// With no history to sway it, the encoder gives equal entries equal bytes.
std::vector<std::uint64_t> SegmentWriter::write_dictionary(const Column& entries, int depth,
                                                           BlockSink& sink) {
  check_sizes(entries);
  FieldHistory history;
  std::vector<std::uint64_t> ids;
  write_dictionaries(entries, history, depth, sink, ids);

  encoded_.clear();
  ColumnEncoder encoder(encoded_, depth, used_);
  encoder.encode(entries, history);
  const std::pair key(fingerprint(encoded_.view()), encoder.decoded_bytes());
  auto known = dictionary_ids_.find(key);
  if (known == dictionary_ids_.end()) {
    const SegmentSize size{entries.size(), encoder.decoded_bytes()};
    known = dictionary_ids_.emplace(key, footer_.add_dictionary(encoded_.view(), size, sink)).first;
  }
  ids.push_back(known->second);
  return ids;
}

}  // namespace colstash::detail
