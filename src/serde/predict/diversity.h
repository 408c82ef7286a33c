// How varied a stream is, judged from a sample of it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace colstash::detail::predict {

struct Diversity {
  /// If rare values are as rare as they look, and if their uses fall off by a power law.
  double fewest = 1;
  double most = 1;
  /// In bits for each value.
  double entropy = 0;
  /// The chance that two values are equal.
  double collision = 1;
};

/// `uses` has how often the sample holds each value, and the stream has `population` values.
Diversity estimate_diversity(std::span<const std::uint16_t> uses, std::size_t population);

}  // namespace colstash::detail::predict
