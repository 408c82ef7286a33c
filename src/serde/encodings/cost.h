// The one scale on which every encoding is chosen: its bytes, plus what its time is worth.
#pragma once

namespace colstash::detail {

/// A byte saved is worth this much time. A higher figure gives smaller blocks that decode slower.
inline constexpr double kNanosecondsPerByte = 16;

/// Data is read more often than written, so this share of the time to encode it counts.
inline constexpr double kShareOfEncoding = 0.1;

/// The bytes that a step must save to pay for its time.
constexpr double bytes_worth(double nanoseconds) {
  return nanoseconds / kNanosecondsPerByte;
}

/// What an encoding is expected to take. The time is that of decoding in full, plus
/// kShareOfEncoding of the time to encode. It comes from a table, never from a clock, so the same
/// values give the same bytes on every machine.
struct Estimate {
  double bytes = 0;
  double nanoseconds = 0;

  double cost() const { return bytes + bytes_worth(nanoseconds); }
  Estimate operator+(const Estimate& other) const {
    return {bytes + other.bytes, nanoseconds + other.nanoseconds};
  }
};

}  // namespace colstash::detail
