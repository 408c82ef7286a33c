// Counting a std::chrono duration in one of Arrow's units.
#pragma once

#include <chrono>
#include <concepts>
#include <cstdint>
#include <ratio>

#include "colstash/schema.h"

namespace colstash::detail {

/// A duration that is a whole number of nanoseconds, and so has an Arrow type.
template <class Duration>
concept WholeTicks =
    std::integral<typename Duration::rep> && std::nano::den % Duration::period::den == 0;

/// A clock that counts from 1970-01-01.
template <class Clock>
concept CalendarClock =
    std::same_as<Clock, std::chrono::system_clock> || std::same_as<Clock, std::chrono::local_t>;

/// The coarsest of Arrow's units that counts a Period exactly.
template <class Period>
struct UnitOf {
  static constexpr std::intmax_t kPerSecond = Period::den == 1                     ? 1
                                              : std::milli::den % Period::den == 0 ? std::milli::den
                                              : std::micro::den % Period::den == 0 ? std::micro::den
                                                                                   : std::nano::den;
  static constexpr TimeUnit kUnit = kPerSecond == 1                 ? TimeUnit::second
                                    : kPerSecond == std::milli::den ? TimeUnit::millisecond
                                    : kPerSecond == std::micro::den ? TimeUnit::microsecond
                                                                    : TimeUnit::nanosecond;
  static constexpr std::intmax_t kPerTick = Period::num * (kPerSecond / Period::den);
};

}  // namespace colstash::detail
