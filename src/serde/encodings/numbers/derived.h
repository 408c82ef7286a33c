// The streams that an encoding derives from its input. Integers are stored as multiples of their
// common divisor above their lowest, in the narrowest lanes that will do: the levels below then
// need less time and memory.
#pragma once

#include <memory>

#include "serde/encodings/numbers/encoding.h"
#include "serde/encodings/numbers/map_kernels.h"

namespace colstash::detail::numbers {

/// In place of a width: the stream has the values themselves.
inline constexpr std::size_t kUnchanged = 0;

/// Lanes that an encoder has computed, or a decoder has decoded.
struct OwnedLanes {
  OwnedLanes(NumberType lane_type, Reservation* scratch) : type(lane_type), buffer(scratch) {}
  OwnedLanes(NumberType lane_type, std::size_t count, Reservation* scratch)
      : OwnedLanes(lane_type, scratch) {
    buffer.resize(count * type.width);
  }

  std::size_t count() const { return buffer.size() / type.width; }
  void* data() { return buffer.data(); }
  const void* data() const { return buffer.data(); }
  Numbers view() const { return {type, buffer.data(), count()}; }

  NumberType type;
  Buffer buffer;
};

/// The lanes at `positions`.
OwnedLanes lanes_at(const Numbers& numbers, Positions positions, Reservation* scratch);

/// The greatest number that divides every lane's distance from the lowest; 1 if there is none.
std::uint64_t common_divisor(const Numbers& integers, Extent extent);

/// The cost of write_derived() for a stream of `population` values, of which these are a sample.
double estimate_derived(const Input& sample, double population, const Choice& choice);

/// Frees the lanes, of which there is at least one, as soon as it can.
void write_derived(OwnedLanes lanes, const Choice& choice, Buffer& out,
                   std::optional<Extent> known_extent = {});
/// The same, but only if the integers have a common divisor.
bool write_divided(const Input& integers, const Choice& choice, Buffer& out);

std::unique_ptr<NumberDecoder> open_derived(ByteReader& reader, Shape shape,
                                            const DecodeOptions& options);

/// The lanes of a derived stream as they are stored, for a reader that widens them itself.
struct Narrowed {
  NumberDecoder* lanes;
  std::size_t width;
  Line line;
};

/// Borrows from what open_derived() returned. Nothing if that stream has the values themselves.
std::optional<Narrowed> narrowed_in(const NumberDecoder& derived);

}  // namespace colstash::detail::numbers
