// Single values: the operands of filters, and the results of sum, min and max.
#pragma once

#include <array>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>

#include "colstash/export.h"
#include "colstash/records/declare.h"
#include "colstash/records/ticks.h"
#include "colstash/schema.h"

namespace colstash {

/// An exact number: a 256-bit integer divided by 10 to the power `scale`.
struct COLSTASH_API Decimal {
  std::array<std::uint64_t, 4> words{};  ///< Two's complement, least significant first.
  std::int32_t scale = 0;

  /// Reads text such as "-12.50" or "1e40". Throws ErrorCode::invalid_argument or overflow.
  static Decimal parse(std::string_view text);
  std::string to_string() const;
  bool operator==(const Decimal& other) const = default;
};

/// A count of time units.
struct Time {
  enum class Kind : std::uint8_t {
    instant,      ///< Since 1970-01-01, for timestamps and dates.
    time_of_day,  ///< Since midnight.
    duration,
  };

  Kind kind = Kind::instant;
  std::int64_t count = 0;
  TimeUnit unit = TimeUnit::second;

  bool operator==(const Time& other) const = default;
};

/// Null, or one value. An integer is held as std::int64_t whenever it fits.
///
/// A value is taken exactly, and as a record would store it. A time that is too large to count in
/// 64 bits throws ErrorCode::overflow.
class COLSTASH_API Scalar {
 public:
  using Value = std::variant<std::monostate, bool, std::int64_t, std::uint64_t, double, Decimal,
                             Time, std::string>;

  // NOLINTBEGIN(google-explicit-constructor): filters are written with plain literals
  Scalar() = default;
  template <std::integral T>
  Scalar(T value) {
    if constexpr (std::same_as<T, bool>) {
      value_ = value;
    } else if constexpr (std::same_as<T, char>) {
      value_ = std::int64_t{static_cast<std::int8_t>(value)};
    } else if constexpr (std::same_as<T, wchar_t>) {
      value_ = std::int64_t{static_cast<std::make_unsigned_t<wchar_t>>(value)};
    } else if (std::signed_integral<T> || static_cast<std::int64_t>(value) >= 0) {
      value_ = static_cast<std::int64_t>(value);
    } else {
      value_ = static_cast<std::uint64_t>(value);
    }
  }
  Scalar(__int128_t value);
  Scalar(__uint128_t value);
  template <class Enum>
    requires(std::is_enum_v<Enum> && !detail::Adapted<Enum>)
  Scalar(Enum value) {
    const auto number = static_cast<std::underlying_type_t<Enum>>(value);
    if constexpr (std::same_as<std::underlying_type_t<Enum>, bool>) {
      value_ = std::int64_t{number};
    } else {
      *this = number;
    }
  }
  Scalar(double value) : value_(value) {}
  /// It would be rounded. Cast it to double, or use a Decimal.
  Scalar(long double value) = delete;
  Scalar(Decimal value) : value_(value) {}
  Scalar(Time value) : value_(value) {}
  Scalar(std::string value) : value_(std::move(value)) {}
  Scalar(std::string_view value) : value_(std::string(value)) {}
  /// Throws ErrorCode::invalid_argument if the pointer is null.
  Scalar(const char* value);
  /// To find nulls, use Op::is_null. Scalar() is the null value, which matches nothing.
  Scalar(std::nullptr_t value) = delete;
  template <class Rep, class Period>
    requires detail::WholeTicks<std::chrono::duration<Rep, Period>>
  Scalar(std::chrono::duration<Rep, Period> value) : value_(to_time(Time::Kind::duration, value)) {}
  template <detail::CalendarClock Clock, detail::WholeTicks Duration>
  Scalar(std::chrono::time_point<Clock, Duration> value)
      : value_(to_time(Time::Kind::instant, value.time_since_epoch())) {}
  /// Throws ErrorCode::invalid_argument if the date is not in the calendar.
  Scalar(std::chrono::year_month_day value);
  // NOLINTEND(google-explicit-constructor)

  const Value& value() const { return value_; }
  bool is_null() const { return value_.index() == 0; }

  /// Throws ErrorCode::overflow if the value is an integer too large, and type_mismatch if it is
  /// no integer.
  std::int64_t as_int64() const;
  /// Any number, rounded to the nearest double. Throws ErrorCode::type_mismatch.
  double as_double() const;
  /// The value as a person would write it, with times in ISO 8601 and strings as they are.
  std::string to_string() const;

  bool operator==(const Scalar& other) const = default;

 private:
  template <class Rep, class Period>
  static Time to_time(Time::Kind kind, std::chrono::duration<Rep, Period> value) {
    using Unit = detail::UnitOf<typename Period::type>;
    Time time{.kind = kind, .unit = Unit::kUnit};
    if (__builtin_mul_overflow(value.count(), Unit::kPerTick, &time.count)) {
      fail_to_count(Unit::kUnit);
    }
    return time;
  }
  [[noreturn]] static void fail_to_count(TimeUnit unit);

  Value value_;
};

}  // namespace colstash
