// What decoders of numbers share.
#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <optional>
#include <utility>

#include "serde/encodings/numbers/encoding.h"
#include "serde/encodings/numbers/matcher.h"
#include "serde/encodings/numbers/tile.h"

namespace colstash::detail::numbers {

/// Decodes a whole stream and calls `visit(values, first)` for each tile of it.
template <class Visit>
void scan_tiles(NumberDecoder& decoder, Shape shape, Visit&& visit) {
  Tile tile;
  for_each_tile(shape.count, shape.type.width, [&](std::size_t first, std::size_t count) {
    decoder.read(first, count, tile.data());
    visit(Numbers{shape.type, tile.data(), count}, first);
  });
}

/// Whether a read looks like the first of a pass over the whole stream.
inline bool begins_a_scan(std::size_t begin, std::size_t count, Shape shape) {
  return begin == 0 && count >= std::min(shape.count, Tile::capacity(sizeof(std::uint64_t)));
}

/// Does NumberDecoder::sum_ranges() through read().
void sum_decoded(NumberDecoder& decoder, std::size_t width, PositionRanges ranges,
                 std::uint64_t* sums);

/// A few scattered positions are worked on together, up to so many at a time.
inline constexpr std::size_t kPickBatch = 128;

/// Calls `visit(batch, first)` for each kPickBatch of `items`.
template <class Item, class Visit>
void for_each_batch(std::span<const Item> items, Visit&& visit) {
  for (std::size_t first = 0; first < items.size(); first += kPickBatch) {
    visit(items.subspan(first, std::min(kPickBatch, items.size() - first)), first);
  }
}

/// Whether there are positions, and they lie at least so far apart on average.
inline bool lie_apart(Positions positions, std::size_t gap) {
  return !positions.empty() && (positions.size() - 1) * gap <= positions.back() - positions.front();
}

/// Gathers lanes at up to kPickBatch positions that never descend, but may repeat.
void gather_repeating(NumberDecoder& decoder, std::size_t width, Positions positions, void* out);

/// Such as "delta(patched)".
inline std::string described(const Encoding& encoding, const std::string& inner) {
  return message(encoding.name, "(", inner, ")");
}

/// Does everything else through read(), a tile at a time. Encodings override what they do faster.
class TiledDecoder : public NumberDecoder {
 public:
  explicit TiledDecoder(Shape shape) : shape_(shape) {}

  /// Only for values that fit a lane.
  void gather(Positions positions, void* out) override;
  void match(const NumberPredicate& predicate, std::uint8_t* out) override;
  void add_to(NumberSum& sum) override;
  void sum_ranges(PositionRanges ranges, std::uint64_t* sums) override;

 protected:
  /// Matches a stream that is cut into zones of `zone` values. It decodes only those for which
  /// `judge(index)` does not say what all of their values give.
  template <class Judge>
  void match_zones(const Matcher& matcher, std::size_t zone, Judge judge, std::uint8_t* out) {
    std::size_t done = 0;
    for (std::size_t index = 0, first = 0; first < size(); ++index, first += zone) {
      if (const std::optional<bool> verdict = judge(index)) {
        match_decoded(matcher, done, first, out);
        done = std::min(first + zone, size());
        std::memset(out + first, *verdict ? 1 : 0, done - first);
      }
    }
    match_decoded(matcher, done, size(), out);
  }

  Shape shape() const { return shape_; }
  NumberType type() const { return shape_.type; }
  std::size_t width() const { return shape_.type.width; }
  std::size_t size() const { return shape_.count; }

 private:
  void match_decoded(const Matcher& matcher, std::size_t begin, std::size_t end, std::uint8_t* out);

  Shape shape_;
};

/// For encodings that make each value from the one at the same position of an inner stream, whose
/// lanes are no wider.
class MappedDecoder : public TiledDecoder {
 public:
  MappedDecoder(Shape shape, std::unique_ptr<NumberDecoder> inner)
      : TiledDecoder(shape), inner_(std::move(inner)) {}

  void read(std::size_t begin, std::size_t count, void* out) override;
  void gather(Positions positions, void* out) override;

 protected:
  NumberDecoder& inner() const { return *inner_; }

 private:
  virtual void map(const void* inner_values, std::size_t count, void* out) const = 0;

  std::unique_ptr<NumberDecoder> inner_;
};

/// Serves values that are already decoded, and borrows them.
class PlainDecoder : public NumberDecoder {
 public:
  explicit PlainDecoder(const Numbers& values) : values_(values) {}

  void read(std::size_t begin, std::size_t count, void* out) override;
  void gather(Positions positions, void* out) override;
  const void* lend() const override { return values_.values; }
  void match(const NumberPredicate& predicate, std::uint8_t* out) override;
  void add_to(NumberSum& sum) override;
  void sum_ranges(PositionRanges ranges, std::uint64_t* sums) override;
  std::string describe() const override;

 private:
  Numbers values_;
};

}  // namespace colstash::detail::numbers
