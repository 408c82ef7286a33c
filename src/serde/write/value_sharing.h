// Finds the long strings that recur in a block, and stores each once, in a dictionary segment.
#pragma once

#include <cstdint>
#include <functional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "colstash/column.h"
#include "serde/block/footer_builder.h"
#include "serde/write/column_encoder.h"
#include "serde/write/value_tables.h"

namespace colstash::detail {

/// What it does depends on the chunks alone, and never on the memory that is free.
class ValueSharing {
 public:
  struct WrittenSegment {
    std::uint64_t id;
    bool is_quick_to_fetch;
  };

  /// How one chunk is being written.
  struct Chunk {
    bool is_last = false;  ///< It then adds no segment, since no other chunk could use one.
    const FooterBuilder& footer;
    SharingNotes* notes = nullptr;
    /// Writes a segment of these values.
    std::function<WrittenSegment(const Strings&, bool for_fetching, EncodingHistory&)>
        write_segment;
    std::vector<std::uint64_t>& segments;  ///< Gains the ids of those that it uses.
  };

  explicit ValueSharing(Reservation* reservation)
      : reservation_(reservation), seen_(reservation), stored_(reservation) {}

  /// Writes the segments that the sealed rows of `root` need and that the block lacks, and sets
  /// `shared` throughout `fields`. If it throws, the call may be repeated.
  void share(const Column& root, FieldHistory& fields, const Chunk& chunk);

  /// Forgets every value, and frees its tables.
  void reset() noexcept;

 private:
  class ColumnPlan;

  struct ColumnNotes {
    bool is_scattered = false;  ///< Its new segments are then quick to fetch from.
    /// The packed segments that a scan would have at hand by now, the latest first.
    std::vector<std::uint32_t> at_hand;
  };

  void share_below(const Column& column, FieldHistory& field, std::uint64_t number,
                   const Chunk& chunk);

  Reservation* reservation_;
  Buffer seen_;  // for SeenValues, if there are no notes
  StoredValues stored_;
  std::unordered_set<std::uint64_t> packed_;  // segments that are decoded whole for any value
  std::unordered_map<std::uint64_t, ColumnNotes> columns_;
  // The bytes of all the strings: of the chunk being written, and of the one with the most.
  std::uint64_t chunk_text_ = 0;
  std::uint64_t largest_text_ = 0;
};

/// Must follow each chunk, whether or not it was written.
void forget_shared_codes(FieldHistory& fields) noexcept;

}  // namespace colstash::detail
