// Single values: the operands of filters, and the results of sum, min and max.
#pragma once

#include <array>
#include <chrono>
#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "colstash/export.h"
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
    } else if (std::signed_integral<T> || static_cast<std::int64_t>(value) >= 0) {
      value_ = static_cast<std::int64_t>(value);
    } else {
      value_ = static_cast<std::uint64_t>(value);
    }
  }
  Scalar(double value) : value_(value) {}
  Scalar(Decimal value) : value_(value) {}
  Scalar(Time value) : value_(value) {}
  Scalar(std::string value) : value_(std::move(value)) {}
  Scalar(std::string_view value) : value_(std::string(value)) {}
  Scalar(const char* value) : value_(std::string(value)) {}
  template <std::integral Rep, class Period>
  Scalar(std::chrono::duration<Rep, Period> value) : value_(to_time(Time::Kind::duration, value)) {}
  template <class Duration>
  Scalar(std::chrono::sys_time<Duration> value)
      : value_(to_time(Time::Kind::instant, value.time_since_epoch())) {}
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
    if constexpr (Period::den == 1) {
      return {kind, std::chrono::seconds(value).count(), TimeUnit::second};
    } else if constexpr (1'000 % Period::den == 0) {
      return {kind, std::chrono::milliseconds(value).count(), TimeUnit::millisecond};
    } else if constexpr (1'000'000 % Period::den == 0) {
      return {kind, std::chrono::microseconds(value).count(), TimeUnit::microsecond};
    } else {
      return {kind, std::chrono::nanoseconds(value).count(), TimeUnit::nanosecond};
    }
  }

  Value value_;
};

}  // namespace colstash
