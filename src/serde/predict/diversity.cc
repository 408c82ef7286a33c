#include "serde/predict/diversity.h"

#include <algorithm>
#include <cmath>

namespace colstash::detail::predict {

// Each value that the sample holds once stands for several of the stream's.
Diversity estimate_diversity(std::span<const std::uint16_t> uses, std::size_t population) {
  std::size_t total = 0;
  std::size_t squares = 0;
  std::size_t once = 0;
  std::size_t twice = 0;
  double common = 0;
  double weighted_logs = 0;
  for (const std::size_t times : uses) {
    total += times;
    squares += times * times;
    once += times == 1 ? 1 : 0;
    twice += times == 2 ? 1 : 0;
    if (times > 2) {
      ++common;
      weighted_logs += static_cast<double>(times) * std::log2(static_cast<double>(times));
    }
  }
  if (total < 2) {
    return {};
  }
  const auto seen = static_cast<double>(total);
  const auto singles = static_cast<double>(once);
  const auto doubles = static_cast<double>(twice);
  const double growth = std::max(static_cast<double>(population) / seen, 1.0);
  const double by_chao = std::min(1 + (singles - 1) / (2 * (doubles + 1)), growth);
  const double power = std::clamp(1 - 2 * doubles / (singles + 1), 0.01, 1.0);
  const double by_power_law = std::max(1 + (std::pow(growth, power) - 1) / power, by_chao);
  weighted_logs += 2 * doubles - singles * std::log2(by_power_law);
  return {.fewest = common + doubles + singles * by_chao,
          .most = common + doubles + singles * by_power_law,
          .entropy = std::log2(seen) - weighted_logs / seen,
          .collision = static_cast<double>(squares - total + 1) / (seen * (seen - 1) + 1)};
}

}  // namespace colstash::detail::predict
