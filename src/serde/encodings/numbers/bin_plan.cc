#include "serde/encodings/numbers/bin_plan.h"

#include <algorithm>
#include <limits>
#include <numbers>
#include <span>

#include "serde/encodings/cost.h"
#include "serde/encodings/numbers/histogram.h"
#include "serde/encodings/numbers/tile.h"

namespace colstash::detail::numbers {
namespace {

// Nanoseconds for a value to pass one fork, for lanes of 1, 2, 4 and 8 bytes.
constexpr std::array kForkNanoseconds{0.08, 0.2, 0.5, 1.0};
// Each bin, with its fork, has a header, and starts two loops in every tile that is decoded.
constexpr double kBinBytes = 7;
constexpr double kBinNanosecondsPerTile = 30;
// A bin that saves the sample fewer bits than this may only fit its noise.
constexpr double kNoiseBits = 4;

double fork_nanoseconds(std::uint64_t range) {
  return kForkNanoseconds[bits_for(width_for(range | 1)) - 1];
}

double bin_bytes(std::uint64_t range, std::size_t population) {
  const double tiles = static_cast<double>(population * width_for(range | 1)) / Tile::kBytes;
  return kBinBytes + bytes_worth(kBinNanosecondsPerTile * tiles);
}

// The first bucket of each bin, and then the end of the last.
struct Cuts {
  std::array<std::uint16_t, kMostBins> at;
  std::size_t bins = 0;
};

// Costs here are in bits, for the sample.
class Planner {
 public:
  Planner(std::span<const Bucket> buckets, std::uint64_t range, std::size_t population)
      : buckets_(buckets), range_(range) {
    totals_[0] = 0;
    for (std::size_t i = 0; i < buckets.size(); ++i) {
      totals_[i + 1] = totals_[i] + buckets[i].count;
    }
    const std::uint32_t sampled = totals_[buckets.size()];
    const double scale = static_cast<double>(population) / sampled;
    unforeseen_ = sampled < population ? 1 : 0;
    fork_cost_ = 1 + 8 * bytes_worth(fork_nanoseconds(range));
    bin_cost_ = 8 * bin_bytes(range, population) / scale;
  }

  BinPlan plan() const {
    Cuts cuts;
    for (double penalty = bin_cost_ + kNoiseBits * unforeseen_; !cut(penalty, cuts);) {
      penalty *= 2;
    }
    halve_bins(cuts);
    BinPlan plan;
    plan.bin_count = cuts.bins + 1;
    code_bits(cuts, plan.forks.data());
    place_bins(cuts, plan);
    return plan;
  }

 private:
  unsigned bits_of(std::size_t first, std::size_t end) const {
    return bits_for(buckets_[end - 1].high - buckets_[first].low);
  }

  // Finds the cheapest cuts, unless they are too many. Each bin's code is priced by itself, as its
  // length plus a charge for its share of all codes. That favours shares near a power of two, for
  // which Huffman's codes waste nothing.
  bool cut(double penalty, Cuts& cuts) const {
    const std::size_t size = buckets_.size();
    const auto all_codes = static_cast<float>(totals_[size] * std::numbers::log2e);
    const auto fork_cost = static_cast<float>(fork_cost_);
    std::array<float, kMostBuckets + 1> least;  // for the buckets from each on
    std::array<std::uint16_t, kMostBuckets> next;
    std::array<std::uint16_t, 65> ends;  // of the longest bin of so many bits
    ends.fill(static_cast<std::uint16_t>(size));
    least[size] = 0;
    for (std::size_t first = size; first-- > 0;) {
      float best = std::numeric_limits<float>::infinity();
      std::size_t best_end = size;
      for (std::size_t end = first; end < size;) {
        const unsigned bits = bits_of(first, end + 1);
        end = ends[bits] = last_end(first, bits, ends[bits]);
        const auto count = static_cast<float>(totals_[end] - totals_[first]);
        // The exponent of the ratio is the best length, and scales the charge.
        const std::uint32_t length = (std::bit_cast<std::uint32_t>(all_codes / count) >> 23) - 127;
        const auto charge =
            std::bit_cast<float>(std::bit_cast<std::uint32_t>(all_codes) - (length << 23));
        const float cost = least[end] + count * static_cast<float>(bits) +
                           fork_cost * (count * static_cast<float>(length) + charge);
        best_end = cost < best ? end : best_end;
        best = std::min(best, cost);
      }
      least[first] = best + static_cast<float>(penalty);
      next[first] = static_cast<std::uint16_t>(best_end);
    }
    cuts.bins = 0;
    for (cuts.at[0] = 0; cuts.at[cuts.bins] < size; ++cuts.bins) {
      if (cuts.bins + 1 == kMostBins) {
        return false;
      }
      cuts.at[cuts.bins + 1] = next[cuts.at[cuts.bins]];
    }
    return true;
  }

  // The end, at most `end`, of the longest bin from `first` that fits in `bits`.
  std::uint16_t last_end(std::size_t first, unsigned bits, std::uint16_t end) const {
    while (buckets_[end - 1].high - buckets_[first].low > low_bits(bits)) {
      --end;
    }
    return end;
  }

  // Halves of a bin can have codes of different lengths, which evens out a lopsided tree.
  void halve_bins(Cuts& cuts) const {
    constexpr std::uint32_t kLeastShare = 6;
    double least = cost_of(cuts);
    for (std::size_t bin = 0; bin < cuts.bins && cuts.bins + 1 < kMostBins; ++bin) {
      const std::size_t first = cuts.at[bin];
      const std::uint16_t end = cuts.at[bin + 1];
      const unsigned bits = bits_of(first, end);
      if (bits <= bits_of(first, first + 1) ||
          (totals_[end] - totals_[first]) * kLeastShare < totals_[buckets_.size()]) {
        continue;
      }
      Cuts halved = cuts;
      std::copy_n(&cuts.at[bin + 1], cuts.bins - bin, &halved.at[bin + 2]);
      halved.at[bin + 1] = last_end(first, bits - 1, end);
      ++halved.bins;
      if (const double cost = cost_of(halved); cost + kNoiseBits * unforeseen_ < least) {
        least = cost;
        cuts = halved;
      }
    }
  }

  double cost_of(const Cuts& cuts) const {
    std::array<BinPlan::Fork, kMostBins - 1> forks;
    double cost = fork_cost_ * code_bits(cuts, forks.data()) + unforeseen_ * bits_for(range_);
    for (std::size_t bin = 0; bin < cuts.bins; ++bin) {
      const std::uint32_t count = totals_[cuts.at[bin + 1]] - totals_[cuts.at[bin]];
      cost += bin_cost_ + count * bits_of(cuts.at[bin], cuts.at[bin + 1]);
    }
    return cost;
  }

  // Builds Huffman's tree from two queues, and returns the bits of all the codes.
  std::uint32_t code_bits(const Cuts& cuts, BinPlan::Fork* forks) const {
    constexpr std::uint64_t kNone = ~std::uint64_t{0};
    // Each is a count above a set of bins, so two are joined by adding them.
    std::array<std::uint64_t, kMostBins + 1> leaves;
    std::array<std::uint64_t, kMostBins> joined;
    joined.fill(kNone);
    for (std::size_t bin = 0; bin < cuts.bins; ++bin) {
      leaves[bin] =
          std::uint64_t{totals_[cuts.at[bin + 1]] - totals_[cuts.at[bin]]} << 32 | BinSet{1} << bin;
    }
    leaves[cuts.bins] = BinSet{1} << cuts.bins;
    leaves[cuts.bins + 1] = kNone;
    std::sort(leaves.begin(), leaves.begin() + cuts.bins + 1);
    const std::uint64_t* leaf = leaves.data();
    const std::uint64_t* tree = joined.data();
    const auto lightest = [&] { return *leaf < *tree ? *leaf++ : *tree++; };
    std::uint32_t bits = 0;
    for (std::size_t i = 0; i < cuts.bins; ++i) {
      const std::uint64_t first = lightest();
      const std::uint64_t second = lightest();
      forks[i] = {static_cast<BinSet>(first), static_cast<BinSet>(second)};
      joined[i] = first + second;
      // The first fork sets apart the unforeseen lanes, and is left out if there are none.
      bits += i == 0 && !are_any_unforeseen(cuts) ? 0 : static_cast<std::uint32_t>(joined[i] >> 32);
    }
    return bits;
  }

  bool are_any_unforeseen(const Cuts& cuts) const {
    return unforeseen_ != 0 &&
           (buckets_.front().low != 0 || buckets_[cuts.at[cuts.bins] - 1].high != range_);
  }

  // A bin's spare room goes to the gap below it, and then to the gap above.
  void place_bins(const Cuts& cuts, BinPlan& plan) const {
    std::uint64_t free = 0;
    for (std::size_t bin = 0; bin < cuts.bins; ++bin) {
      const std::size_t end = cuts.at[bin + 1];
      const std::uint64_t span = low_bits(bits_of(cuts.at[bin], end));
      const std::uint64_t high = buckets_[end - 1].high;
      const std::uint64_t start = std::max(free, high - std::min(high, span));
      const std::uint64_t limit = end < buckets_.size() ? buckets_[end].low - 1 : range_;
      plan.bins[bin] = {start, std::min(span, limit - start)};
      free = start + plan.bins[bin].span + 1;
    }
  }

  std::span<const Bucket> buckets_;
  std::uint64_t range_;
  std::array<std::uint32_t, kMostBuckets + 1> totals_;  // of the buckets before each
  double unforeseen_;                                   // 0 if the sample is the whole stream
  double fork_cost_;                                    // for each value
  double bin_cost_;
};

}  // namespace

// Huffman's codes and bins of whole bits both fall a little short of the entropy.
double estimate_bins(const Numbers& sample, Extent extent, std::size_t population) {
  constexpr double kShortfallBits = 0.07;
  // Smooth data has about this many bins for each doubling of the distance from its centre.
  constexpr double kBinsPerBucket = 1.0 / 8;
  constexpr double kMostUsualForks = 3;
  const std::uint64_t range = spread(extent, sample.type.width);
  const Entropy entropy = Histogram(sample, extent).entropy(sample.count < population);
  const double bins = std::clamp(entropy.buckets * kBinsPerBucket + std::min(entropy.buckets, 6.0),
                                 2.0, double{kMostBins});
  const double forks = std::clamp(entropy.bits, 1.0, kMostUsualForks);
  const double each =
      (entropy.bits + kShortfallBits) / 8 + bytes_worth(forks * fork_nanoseconds(range));
  return each * static_cast<double>(population) + bins * bin_bytes(range, population);
}

BinPlan plan_bins(const Numbers& sample, Extent extent, std::size_t population) {
  Buckets storage;
  return Planner(Histogram(sample, extent).buckets(storage), spread(extent, sample.type.width),
                 population)
      .plan();
}

}  // namespace colstash::detail::numbers
