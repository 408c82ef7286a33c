// Values at a few positions of a stream: the exceptions to an encoding, or the ends of runs.
#pragma once

#include <string>

#include "serde/encodings/numbers/derived.h"

namespace colstash::detail::numbers {

/// False if `count` marks would need more scratch memory than about twice the input.
inline bool marks_fit(std::size_t count, const Numbers& input) {
  constexpr std::size_t kAlwaysAffordable = 16384;
  const std::size_t width = input.type.width;
  return count * (width + 2 * sizeof(std::uint32_t)) <= 2 * input.count * width + kAlwaysAffordable;
}

/// `positions` holds ascending 32-bit positions in `sample`. Each mark also pays `toll` bits.
double estimate_marks(const Sample& sample, const Buffer& positions, double toll,
                      const Choice& choice, EncodingSet allowed_to_values);

/// Appends the positions, of which there may be none, and the input's values there. They take the
/// child slots 0 and 1.
void write_marks(const Numbers& input, Buffer positions, const Choice& choice,
                 EncodingSet allowed_to_values, Buffer& out);

/// What write_marks() wrote, decoded. The positions are checked to ascend within the stream.
class Marks {
 public:
  Marks(ByteReader& reader, Shape shape, const DecodeOptions& options);

  Positions positions() const { return positions_.buffer.view<std::uint32_t>(); }
  Numbers values() const { return values_.view(); }
  /// The encodings of the values and of the positions. Empty if there are none.
  const std::string& description() const { return description_; }

  /// The index of the first mark at or after `position`.
  std::size_t first_from(std::size_t position) const;
  /// One byte for each mark: 1 if its value matches.
  Buffer match(const NumberPredicate& predicate) const;

  /// Overwrite the marked values among those read, or gathered, into `out`.
  void apply(std::size_t begin, std::size_t count, void* out) const;
  void apply(Positions wanted, void* out) const;

 private:
  OwnedLanes positions_;
  OwnedLanes values_;
  std::string description_;
};

}  // namespace colstash::detail::numbers
