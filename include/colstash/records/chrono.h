// Durations, time points and calendar dates.
#pragma once

#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <ratio>
#include <span>
#include <string>

#include "colstash/column.h"
#include "colstash/error.h"
#include "colstash/records/codec.h"
#include "colstash/records/numbers.h"
#include "colstash/records/staging.h"
#include "colstash/records/ticks.h"

namespace colstash::detail {

/// Stores T, a Duration or a time point counted in one, as a Stored count of kPerTick units a tick.
/// A value that would not survive the conversion is an error in either direction.
template <class T, class Duration, class Stored = std::int64_t,
          std::intmax_t kPerTick = UnitOf<typename Duration::period>::kPerTick>
struct TicksCodec : CodecBase {
  static void write(Column& column, const T& value) {
    typename Duration::rep ticks{};
    if constexpr (std::same_as<T, Duration>) {
      ticks = value.count();
    } else {
      ticks = value.time_since_epoch().count();
    }
    Stored stored = 0;
    if (__builtin_mul_overflow(ticks, kPerTick, &stored)) {
      refuse_to_write(column, "the time is out of range");
    }
    buffers_of(column).values.push(stored);
  }

  static constexpr bool flat() { return true; }
  static bool is_short(const T& /*value*/) { return true; }

  template <class Record, class Get>
  static void write_short(Column& column, std::span<const Record> records, Get get) {
    for (const Record& record : records) {
      write(column, get(record));
    }
  }

  struct Reader {
    const Column* times = nullptr;
    ReaderOf<Stored> counts;

    void bind(const Column& column) {
      times = &column;
      counts.bind(column);
    }

    void read(std::size_t row, T& value) {
      const auto stored = make_value<Stored>(counts, row);
      typename Duration::rep ticks{};
      if (stored % kPerTick != 0 || __builtin_add_overflow(stored / kPerTick, 0, &ticks)) {
        refuse_to_read(*times, "a time is too fine or too large for its std::chrono type");
      }
      value = T(Duration(ticks));
    }
  };
};

template <class Rep, class Period>
  requires WholeTicks<std::chrono::duration<Rep, Period>>
struct StandardCodec<std::chrono::duration<Rep, Period>>
    : TicksCodec<std::chrono::duration<Rep, Period>, std::chrono::duration<Rep, Period>> {
  static Field describe() { return time_field(Type::duration, UnitOf<Period>::kUnit); }
};

template <class Duration>
concept WholeDays = WholeTicks<Duration> &&
                    std::ratio_equal_v<typename Duration::period, std::chrono::days::period>;

template <CalendarClock Clock, WholeTicks Duration>
  requires(!WholeDays<Duration>)
struct StandardCodec<std::chrono::time_point<Clock, Duration>>
    : TicksCodec<std::chrono::time_point<Clock, Duration>, Duration> {
  static Field describe() {
    return time_field(Type::timestamp, UnitOf<typename Duration::period>::kUnit,
                      std::same_as<Clock, std::chrono::system_clock> ? "UTC" : "");
  }
};

template <CalendarClock Clock, WholeDays Duration>
struct StandardCodec<std::chrono::time_point<Clock, Duration>>
    : TicksCodec<std::chrono::time_point<Clock, Duration>, Duration, std::int32_t, 1> {
  static Field describe() { return plain_field(Type::date32); }
};

template <>
struct StandardCodec<std::chrono::year_month_day> : CodecBase {
  using Date = std::chrono::year_month_day;
  using Days = std::chrono::sys_days;

  static Field describe() { return Codec<Days>::describe(); }

  static void write(Column& column, const Date& date) {
    if (!date.ok()) {
      refuse_to_write(column, "the date is not in the calendar");
    }
    Codec<Days>::write(column, Days(date));
  }

  struct Reader : ReaderOf<Days> {
    Date make(std::size_t row) {
      constexpr Days kFirst = std::chrono::year::min() / 1 / 1;
      constexpr Days kLast = std::chrono::year::max() / 12 / 31;
      const Days days = make_value<Days, ReaderOf<Days>>(*this, row);
      if (days < kFirst || days > kLast) {
        refuse_to_read(*times, "a date is beyond the years of std::chrono::year_month_day");
      }
      return {days};
    }
    void read(std::size_t row, Date& date) { date = make(row); }
  };
};

/// Stores a time that Arrow has no type for as a record with one field, a Count. The record's name
/// says what is counted, so that it is never read in another unit.
template <class T, class Count>
struct CountCodec : CodecBase {
  using Parts = TypeList<Count>;

  static Field describe_as(const std::string& record_name) {
    return record_field(record_name, "count", {Codec<Count>::describe()});
  }

  struct Reader {
    ReaderOf<Count> counts;

    void bind(const Column& column) { counts.bind(column.child(0)); }
    void read(std::size_t row, T& value) { value = T(make_value<Count>(counts, row)); }
  };
};

template <class Rep, class Period>
struct StandardCodec<std::chrono::duration<Rep, Period>>
    : CountCodec<std::chrono::duration<Rep, Period>, Rep> {
  static Field describe() {
    return StandardCodec::describe_as(message("duration<", Period::num, "/", Period::den, ">"));
  }
  static void write(Column& column, std::chrono::duration<Rep, Period> value) {
    Codec<Rep>::write(column.child(0), value.count());
  }
};

template <class Clock, class Duration>
struct StandardCodec<std::chrono::time_point<Clock, Duration>>
    : CountCodec<std::chrono::time_point<Clock, Duration>, Duration> {
  static Field describe() {
    return StandardCodec::describe_as(message("time_point<", unqualified_name(typeid(Clock)), ">"));
  }
  static void write(Column& column, std::chrono::time_point<Clock, Duration> value) {
    Codec<Duration>::write(column.child(0), value.time_since_epoch());
  }
};

template <class Duration>
struct StandardCodec<std::chrono::hh_mm_ss<Duration>>
    : CountCodec<std::chrono::hh_mm_ss<Duration>, Duration> {
  static Field describe() { return StandardCodec::describe_as("hh_mm_ss"); }
  static void write(Column& column, const std::chrono::hh_mm_ss<Duration>& value) {
    Codec<Duration>::write(column.child(0),
                           std::chrono::duration_cast<Duration>(value.to_duration()));
  }
};

/// Stores a part of a date, such as a month, as the Count that it converts to.
template <class T, class Count>
struct CalendarCodec : CountCodec<T, Count> {
  static Field describe() { return CalendarCodec::describe_as(unqualified_name(typeid(T))); }
  static void write(Column& column, T value) {
    if constexpr (std::same_as<T, std::chrono::weekday>) {
      Codec<Count>::write(column.child(0), value.c_encoding());
    } else {
      Codec<Count>::write(column.child(0), static_cast<Count>(value));
    }
  }
};

template <>
struct StandardCodec<std::chrono::year> : CalendarCodec<std::chrono::year, int> {};
template <>
struct StandardCodec<std::chrono::month> : CalendarCodec<std::chrono::month, unsigned> {};
template <>
struct StandardCodec<std::chrono::day> : CalendarCodec<std::chrono::day, unsigned> {};
template <>
struct StandardCodec<std::chrono::weekday> : CalendarCodec<std::chrono::weekday, unsigned> {};

}  // namespace colstash::detail
