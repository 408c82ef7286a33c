#include "serde/encodings/numbers/decoder.h"

#include "serde/encodings/numbers/map_kernels.h"
#include "serde/encodings/numbers/matcher.h"

namespace colstash::detail::numbers {

void TiledDecoder::gather(Positions positions, void* out) {
  // Across a longer gap, it is cheaper to start again than to decode what lies between.
  constexpr std::uint32_t kLongGap = 384;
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
  const Matcher matcher(type(), predicate);
  scan_tiles(*this, shape_, [&](const Numbers& tile, std::size_t first) {
    matcher.match(tile.values, tile.count, out + first);
  });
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
