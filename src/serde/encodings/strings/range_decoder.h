// The base of decoders that are good at reading ranges.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "serde/encodings/strings/string_list.h"

namespace colstash::detail::strings {

/// Values that a decoder works on at a time, so that its scratch stays small and in cache.
inline constexpr std::size_t kTile = 1024;

/// Calls `visit(done, size)` for each tile of `count` values.
template <class Visit>
void for_each_tile(std::size_t count, Visit visit, std::size_t tile = kTile) {
  for (std::size_t done = 0; done < count; done += tile) {
    visit(done, std::min(tile, count - done));
  }
}

/// Gathers and matches by reading.
class RangeDecoder : public StringDecoder {
 public:
  void gather(Positions positions, std::uint32_t* ends, Buffer& bytes) override;
  /// Keeps the values, because those that match are likely to be gathered next.
  void match(const StringPredicate& predicate, std::uint8_t* out) override;
  /// The size of all the text, or less if that is not quickly known.
  virtual std::size_t least_text_size() { return 0; }

 protected:
  RangeDecoder(std::size_t count, Reservation* scratch) : count_(count), tile_(scratch) {}

  std::size_t count() const { return count_; }
  /// A match() that keeps nothing, for a decoder that gathers quickly by itself.
  void match_tiles(const StringPredicate& predicate, std::uint8_t* out);
  /// Appends the values that are `indices` on from `first`. Those ascend from 0, and lie close
  /// together within a tile.
  virtual void gather_near(std::size_t first, Positions indices, std::uint32_t* ends,
                           Buffer& bytes);

 private:
  std::size_t count_;
  StringList tile_;
  bool all_read_ = false;  // Into tile_.
};

}  // namespace colstash::detail::strings
