#include "serde/encodings/numbers/decoder.h"

#include <array>

#include "serde/encodings/numbers/map_kernels.h"

namespace colstash::detail::numbers {
namespace {

// Across a longer gap, it is cheaper to start again than to decode what lies between.
constexpr std::uint32_t kLongGap = 384;

// Where to end a read that begins in the first of the ranges.
std::size_t reach_of(PositionRanges ranges, std::size_t limit) {
  std::size_t end = ranges.front().end;
  for (const PositionRange& range : ranges.subspan(1)) {
    if (range.begin >= limit || range.begin > end + kLongGap) {
      break;
    }
    end = range.end;
  }
  return std::min(end, limit);
}

}  // namespace

void sum_decoded(NumberDecoder& decoder, std::size_t width, PositionRanges ranges,
                 std::uint64_t* sums) {
  const ReduceKernels& kernels = reduce_kernels(width);
  Tile tile;
  std::size_t tile_begin = 0;
  std::size_t tile_end = 0;
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    sums[i] = 0;
    for (std::size_t at = ranges[i].begin; at < ranges[i].end;) {
      if (at >= tile_end) {
        tile_begin = at;
        tile_end = reach_of(ranges.subspan(i), at + Tile::capacity(width));
        decoder.read(tile_begin, tile_end - tile_begin, tile.data());
      }
      const std::size_t some = std::min<std::size_t>(tile_end, ranges[i].end) - at;
      sums[i] += static_cast<std::uint64_t>(
          kernels.sum(advance(tile.data(), at - tile_begin, width), some, 0));
      at += some;
    }
  }
}

void gather_repeating(NumberDecoder& decoder, std::size_t width, Positions positions, void* out) {
  std::array<std::uint32_t, kPickBatch> distinct;
  std::array<std::uint32_t, kPickBatch> places;
  std::uint32_t count = 0;
  for (std::size_t i = 0; i < positions.size(); ++i) {
    count += i == 0 || positions[i] != positions[i - 1] ? 1 : 0;
    distinct[count - 1] = positions[i];
    places[i] = count - 1;
  }
  Tile tile;
  decoder.gather({distinct.data(), count}, tile.data());
  pick(tile.data(), width, {places.data(), positions.size()}, out);
}

void TiledDecoder::gather(Positions positions, void* out) {
  const MapKernels& kernels = map_kernels(width());
  Tile tile;
  for (std::size_t done = 0; done < positions.size();) {
    const std::uint32_t first = positions[done];
    const Positions rest = positions.subspan(done);
    const Positions near = rest.first(std::min(rest.size(), Tile::capacity(width())));
    auto end = std::ranges::lower_bound(near, first + Tile::capacity(width()));
    if (static_cast<std::size_t>(end - near.begin()) < Tile::capacity(width()) / 64) {
      const auto gap = std::adjacent_find(
          near.begin(), end,
          [](std::uint32_t left, std::uint32_t right) { return right - left > kLongGap; });
      end = gap == end ? end : gap + 1;
    }
    const auto count = static_cast<std::size_t>(end - near.begin());
    read(first, near[count - 1] + 1 - first, tile.data());
    kernels.look_up(tile.data(), near.data(), sizeof(first), first, count,
                    advance(out, done, width()));
    done += count;
  }
}

void TiledDecoder::match(const NumberPredicate& predicate, std::uint8_t* out) {
  match_decoded(Matcher(type(), predicate), 0, size(), out);
}

void TiledDecoder::match_decoded(const Matcher& matcher, std::size_t begin, std::size_t end,
                                 std::uint8_t* out) {
  Tile tile;
  for_each_tile(end - begin, width(), [&](std::size_t first, std::size_t some) {
    read(begin + first, some, tile.data());
    matcher.match(tile.data(), some, out + begin + first);
  });
}

void TiledDecoder::sum_ranges(PositionRanges ranges, std::uint64_t* sums) {
  sum_decoded(*this, width(), ranges, sums);
}

void TiledDecoder::add_to(NumberSum& sum) {
  scan_tiles(*this, shape_, [&](const Numbers& tile, std::size_t) { add_numbers(tile, sum); });
}

void MappedDecoder::read(std::size_t begin, std::size_t count, void* out) {
  Tile tile;
  for_each_tile(count, width(), [&](std::size_t first, std::size_t some) {
    inner_->read(begin + first, some, tile.data());
    map(tile.data(), some, advance(out, first, width()));
  });
}

void MappedDecoder::gather(Positions positions, void* out) {
  Tile tile;
  for_each_tile(positions.size(), width(), [&](std::size_t first, std::size_t some) {
    inner_->gather(positions.subspan(first, some), tile.data());
    map(tile.data(), some, advance(out, first, width()));
  });
}

}  // namespace colstash::detail::numbers
