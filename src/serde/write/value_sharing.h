// Finds the long strings that recur in a block, and stores each once, in a dictionary segment.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "colstash/column.h"
#include "serde/block/footer_builder.h"
#include "serde/write/column_encoder.h"
#include "serde/write/value_tables.h"

namespace colstash::detail {

/// What it does depends on the chunks alone, and never on the memory that is free.
class ValueSharing {
 public:
  /// How one chunk is being written.
  struct Chunk {
    bool is_last = false;  ///< It then adds no segment, since no other chunk could use one.
    const FooterBuilder& footer;
    SharingNotes* notes = nullptr;
    /// Writes a segment of these values, and returns its id.
    std::function<std::uint64_t(const Strings&, EncodingHistory&)> write_segment;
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

  void share_below(const Column& column, FieldHistory& field, std::uint64_t number,
                   const Chunk& chunk);

  Reservation* reservation_;
  Buffer seen_;  // for SeenValues, if there are no notes
  StoredValues stored_;
  // The bytes of all the strings: of the chunk being written, and of the one with the most.
  std::uint64_t chunk_text_ = 0;
  std::uint64_t largest_text_ = 0;
};

/// Must follow each chunk, whether or not it was written.
void forget_shared_codes(FieldHistory& fields) noexcept;

}  // namespace colstash::detail
