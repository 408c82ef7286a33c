// One segment, and what its column readers need from the block around it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <unordered_map>

#include "colstash/detail/reservation.h"
#include "serde/block/block_data.h"
#include "serde/read/batch_source.h"
#include "serde/read/column_reader.h"
#include "serde/read/segment_nodes.h"
#include "serde/read/shared_entries.h"

namespace colstash::detail {

/// What one pass over a block keeps from segment to segment.
struct ReadContext {
  struct CachedDictionary {
    std::uint64_t id = 0;
    bool exported = false;
    std::shared_ptr<const Column> entries;
  };

  /// With `validate`, even trusted segments are checked.
  ReadContext(std::shared_ptr<const BlockData> block, bool validate);

  bool untrusted() const { return checks != Checks::none; }

  std::shared_ptr<const BlockData> data;
  Reservation scratch;
  SegmentLoader loader;
  Checks checks;
  std::shared_ptr<ValidationRecord> validated;  ///< May be null.
  /// That of the batch being read; null while filtering.
  BatchUse* use = nullptr;
  /// The last dictionary that each plan for entries has read.
  std::unordered_map<const ReadPlan*, CachedDictionary> dictionaries;
  /// For each field of strings: see DecodeOptions.
  std::unordered_map<const Field*, std::shared_ptr<const strings::TokenExpander>> last_tokens;
  /// Set if other passes are reading other chunks for the same consumer.
  std::shared_ptr<SharedEntries> shared_entries;
  /// Null until a chunk has shared values.
  std::shared_ptr<SharedValueCache> shared_values;
};

class SegmentReader {
 public:
  /// The segment's root is a `stored`. A dictionary has no `outline`.
  SegmentReader(ReadContext& context, const SegmentEntry& entry, const Field& stored,
                std::optional<Outline> outline = std::nullopt);

  SegmentNodes& nodes() { return nodes_; }
  /// Loads what the plan reads, and no more.
  std::unique_ptr<ColumnReader> open(const ReadPlan& plan);
  /// The same, but later readers share its decoders, and so what those have already worked out.
  std::unique_ptr<ColumnReader> open_and_keep(const ReadPlan& plan);
  /// The stream of a node's values, which must have some.
  std::shared_ptr<NumberDecoder> numbers_of(const Node& node, NumberType type);
  std::shared_ptr<StringDecoder> strings_of(const Node& node);

  bool untrusted() const { return context_.untrusted(); }
  Reservation* scratch() const { return &context_.scratch; }
  DecodeOptions decode_options() const;

  /// Whether the batch being read may point at so many bytes of the segment, not copy them.
  bool may_lend(std::size_t bytes);
  /// Reads into a column that no consumer will own, and that may therefore always borrow.
  void read_into_scratch(ColumnReader& reader, const Rows& rows, Column& out);
  /// The entries of a dictionary. They own all that they need, and so may outlive the block.
  std::shared_ptr<const Column> dictionary(const ReadPlan& plan, std::uint64_t id);
  /// A column with no rows that may outlive the block. It is charged unless the batch is exported.
  std::shared_ptr<Column> make_entries(const Field& field) const;

 private:
  template <class Decoder, class Open>
  std::shared_ptr<Decoder> decoder_of(const Node& node, Open open);
  std::unique_ptr<ColumnReader> open_table_column(const ReadPlan& plan);
  bool exports() const { return context_.use != nullptr && context_.use->exported; }
  std::shared_ptr<const Column> read_entries(const ReadPlan& plan, std::uint64_t id);

  ReadContext& context_;
  SegmentNodes nodes_;
  std::optional<SegmentNodes::Children> columns_;  // of the root, once a filter has wanted one
  bool lends_ = true;
  bool keeps_ = false;
  std::unordered_map<const Field*, std::shared_ptr<void>>
      kept_;  // decoders, by their nodes' fields
};

/// The directory entry of a dictionary that a node names.
SegmentEntry dictionary_entry(const Footer& footer, std::uint64_t id);

}  // namespace colstash::detail
