// Skewed values near their entropy. Each is a Huffman code for its bin, and its offset in the bin.
// The codes are stored as a wavelet tree: a fork has one bit for each value that reaches it, and a
// bin has its values packed together. So decoding is merging, which byte shuffles do quickly, and
// one value is found by counting bits.
#include <algorithm>
#include <cstring>

#include "serde/encodings/numbers/bin_plan.h"
#include "serde/encodings/numbers/bins_decoder.h"
#include "serde/encodings/numbers/derived.h"
#include "serde/encodings/numbers/map_kernels.h"
#include "serde/encodings/numbers/packed_array.h"
#include "serde/encodings/numbers/reduce_kernels.h"
#include "serde/encodings/numbers/sampling.h"

namespace colstash::detail::numbers {
namespace {

// Appends the nodes' bodies to `out`, and their headers to `headers`. It reorders the lanes.
class TreeWriter {
 public:
  TreeWriter(const BinPlan& plan, std::size_t width, Buffer& headers, Buffer& out)
      : plan_(plan),
        width_(width),
        kernels_(bin_kernels(width)),
        headers_(headers),
        out_(out),
        fewer_(headers.reservation()) {}

  void write(void* lanes, std::size_t count) {
    const BinPlan::Fork root = plan_.forks[plan_.bin_count - 2];
    write_node(root.first | root.second, lanes, count);
  }

 private:
  void write_node(BinSet bins, void* lanes, std::size_t count) {
    if (std::has_single_bit(bins)) {
      write_bin(lanes, count);
      return;
    }
    const BinSet tested = side_to_test(bins);
    const std::size_t start = out_.size();
    auto* bitmap = out_.extend<std::uint8_t>(packed_size(count, 1));
    select(tested, lanes, count, bitmap);
    const std::size_t ones = kernels_.count_ones(bitmap, 0, count);
    if (ones == 0 || ones == count) {
      out_.resize(start);
      write_node(ones == 0 ? bins ^ tested : tested, lanes, count);
      return;
    }

    // The larger side stays in place, and the smaller is put after it.
    const bool mostly_ones = 2 * ones > count;
    const std::size_t fewer = std::min(ones, count - ones);
    void* after = advance(lanes, count - fewer, width_);
    kernels_.keep(lanes, count, bitmap, !mostly_ones, fewer_.renew(fewer * width_));
    kernels_.keep(lanes, count, bitmap, mostly_ones, lanes);
    std::memcpy(after, fewer_.data(), fewer_.size());

    write_varint(headers_, ones);
    write_ranks(start, count);
    write_node(bins ^ tested, mostly_ones ? after : lanes, count - ones);
    write_node(tested, mostly_ones ? lanes : after, ones);
  }

  // The side with fewer bins, but never that of the last bin, which has no interval.
  BinSet side_to_test(BinSet bins) const {
    const auto [first, second] = *std::ranges::find(
        plan_.forks, bins, [](const BinPlan::Fork& fork) { return fork.first | fork.second; });
    if (bins >> (plan_.bin_count - 1) != 0) {
      return std::min(first, second);
    }
    return std::popcount(first) <= std::popcount(second) ? first : second;
  }

  void select(BinSet bins, const void* lanes, std::size_t count, std::uint8_t* bitmap) const {
    std::array<LaneInterval, kMostBins> intervals;
    std::size_t size = 0;
    for (; bins != 0; bins &= bins - 1) {
      const LaneInterval bin = plan_.bins[static_cast<std::size_t>(std::countr_zero(bins))];
      if (size != 0 && intervals[size - 1].start + intervals[size - 1].span + 1 == bin.start) {
        intervals[size - 1].span += bin.span + 1;
      } else {
        intervals[size++] = bin;
      }
    }
    kernels_.select(lanes, count, std::span(intervals).first(size), bitmap);
  }

  // For the bitmap at `start` of the output.
  void write_ranks(std::size_t start, std::size_t count) {
    std::size_t ones = 0;
    for (std::size_t i = 0; i < ranks_in(count); ++i) {
      ones += kernels_.count_ones(out_.data<std::uint8_t>() + start, i * kBitsPerRank,
                                  (i + 1) * kBitsPerRank);
      store(out_.extend(sizeof(std::uint32_t)), static_cast<std::uint32_t>(ones));
    }
  }

  void write_bin(const void* lanes, std::size_t count) {
    const Extent extent = extent_of({unsigned_type(width_), lanes, count});
    const Packing packing{extent.low, bits_for(extent.high - extent.low)};
    write_varint(headers_, 0);
    write_varint(headers_, packing.bits);
    write_varint(headers_, packing.base);
    if (packing.bits != 0) {
      kernels_.pack(lanes, count, packing,
                    out_.extend<std::uint8_t>(packed_size(count, packing.bits)));
    }
  }

  const BinPlan& plan_;
  std::size_t width_;
  const BinKernels& kernels_;
  Buffer& headers_;
  Buffer& out_;
  Buffer fewer_;
};

double estimate(const Sample& sample, const Choice& /*choice*/, double ceiling) {
  constexpr double kTypicalHeader = 8;
  const Extent extent = sample.extent();
  // Every value takes a bit, and packing does as well for two values.
  if (spread(extent, sample.type.width) < 2 || ceiling <= sample.bytes_at(1)) {
    return kUnsuited;
  }
  return kTypicalHeader + estimate_bins(sample, extent, sample.population);
}

bool encode(const Input& input, const Choice& choice, Buffer& out) {
  const Extent extent = input.extent();
  const std::uint64_t range = spread(extent, input.type.width);
  const std::size_t width = width_for(range | 1);
  OwnedLanes lanes(unsigned_type(width), input.count, choice.scratch);
  map_kernels(input.type.width)
      .narrow(input.values, input.count, {extent.low, 1}, width, lanes.data());

  Tile storage;
  const std::size_t polled =
      std::min(std::clamp<std::size_t>(input.count / 16, 1024, 4096), Tile::capacity(width));
  const BinPlan plan =
      plan_bins(spread_out(lanes.view(), polled, storage), {0, range}, input.count);

  write_lane(out, extent.low, input.type.width);
  write_varint(out, width);
  const std::size_t start = out.size();
  Buffer headers(choice.scratch);
  TreeWriter(plan, width, headers, out).write(lanes.data(), input.count);
  // The headers go first, so that opening reads one place.
  const std::size_t bodies = out.size() - start;
  out.extend(headers.size());
  std::memmove(out.data() + start + headers.size(), out.data() + start, bodies);
  std::memcpy(out.data() + start, headers.data(), headers.size());
  return true;
}

}  // namespace

const Encoding kBins{Id::bins, "bins", is_integer_lane, 0.1, estimate, encode, open_bins};

}  // namespace colstash::detail::numbers
