// How every encoding is chosen: by its bytes, plus what its time is worth.
//
// The time is that of decoding in full, plus a tenth of the time to encode. It comes from a table,
// never from a clock, so the same values give the same bytes on every machine.
#pragma once

namespace colstash::detail {

/// A byte saved is worth this much time. A higher figure gives smaller blocks that decode slower.
inline constexpr double kNanosecondsPerByte = 4;

/// A byte of text is worth more: at the other price, logs would be left at twice the size.
inline constexpr double kNanosecondsPerByteOfText = 16;

/// The bytes that a step must save to pay for its time.
constexpr double bytes_worth(double nanoseconds) {
  return nanoseconds / kNanosecondsPerByte;
}

/// What an encoding of text is expected to take.
struct Estimate {
  double bytes = 0;
  double nanoseconds = 0;

  double toll() const { return nanoseconds / kNanosecondsPerByteOfText; }
  double cost() const { return bytes + toll(); }
  Estimate operator+(const Estimate& other) const {
    return {bytes + other.bytes, nanoseconds + other.nanoseconds};
  }
};

}  // namespace colstash::detail
