#include "serde/write/segment_writer.h"

#include "serde/format/checksum.h"

namespace colstash::detail {

void SegmentWriter::write_chunk(const Column& root, int depth, BlockSink& sink) {
  check_sizes(root);
  ChunkSummary summary;
  write_dictionaries(root, history_, depth, sink, summary.dictionaries);

  encoded_.clear();
  ColumnEncoder encoder(encoded_, depth);
  if (is_table(root.field())) {
    encoder.encode(root, history_, &summary.columns);
  } else {
    summary.columns.push_back(encoder.encode(root, history_));
  }
  if (root.layout() == Layout::alternatives) {
    for (const Column& alternative : root.children()) {
      summary.alternative_rows.push_back(alternative.size());
    }
  }
  footer_.add_chunk(encoded_.view(), {root.size(), encoder.decoded_bytes()}, summary, sink);
}

void SegmentWriter::release_history() noexcept {
  history_ = {};
  dictionary_ids_.clear();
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
  ColumnEncoder encoder(encoded_, depth);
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
