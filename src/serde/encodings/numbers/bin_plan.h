// Cuts the range of a stream into bins, and gives the bins a Huffman code.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "serde/encodings/numbers/bin_kernels.h"
#include "serde/encodings/numbers/encoding.h"

namespace colstash::detail::numbers {

/// One bit for each bin.
using BinSet = std::uint32_t;

struct BinPlan {
  /// Two sets of bins that one bit tells apart.
  struct Fork {
    BinSet first;
    BinSet second;
  };

  /// Disjoint and ascending, as distances above the stream's lowest lane. The last bin is the
  /// exception: it takes whatever the others do not, which the sample did not foresee.
  std::array<LaneInterval, kMostBins> bins;
  std::size_t bin_count = 0;
  /// One fewer than the bins. The root is the last.
  std::array<Fork, kMostBins - 1> forks;
};

/// `sample` has up to 4,096 lanes. They stand for `population`, which all lie in `extent`.
BinPlan plan_bins(const Numbers& sample, Extent extent, std::size_t population);

/// A much quicker guess at what such a plan would cost: its bytes, and the time of its tree.
double estimate_bins(const Numbers& sample, Extent extent, std::size_t population);

}  // namespace colstash::detail::numbers
