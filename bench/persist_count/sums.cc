#include "sums.h"

#include <array>
#include <cstddef>
#include <numeric>

namespace persist_count {
namespace {

// Separate lanes let the compiler vectorise a sum of doubles, whose order it may not change.
template <class Total, class Value>
[[gnu::always_inline]] inline Total add_in_lanes(std::span<const Value> values) {
  constexpr std::size_t kLanes = 16;
  std::array<Total, kLanes> lanes{};
  for (; values.size() >= kLanes; values = values.subspan(kLanes)) {
#pragma GCC unroll 16
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      lanes[lane] += values[lane];
    }
  }
  return std::accumulate(lanes.begin(), lanes.end(),
                         std::accumulate(values.begin(), values.end(), Total{0}));
}

#ifdef __x86_64__
template <class Total, class Value>
[[gnu::target("avx2")]] Total add_with_avx2(std::span<const Value> values) {
  return add_in_lanes<Total>(values);
}
#endif

template <class Total, class Value>
Total add(std::span<const Value> values) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) {
    return add_with_avx2<Total>(values);
  }
#endif
  return add_in_lanes<Total>(values);
}

}  // namespace

std::int64_t sum_of(std::span<const std::int32_t> values) {
  return add<std::int64_t>(values);
}

double sum_of(std::span<const double> values) {
  return add<double>(values);
}

}  // namespace persist_count
