// Values at a few positions of a stream: the exceptions to an encoding, or the ends of runs.
#pragma once

#include <string>

#include "serde/encodings/numbers/lazy_lanes.h"
#include "serde/encodings/numbers/running_totals.h"

namespace colstash::detail::numbers {

/// False if `count` marks would need more scratch memory than about twice the input.
inline bool marks_fit(std::size_t count, const Numbers& input) {
  constexpr std::size_t kAlwaysAffordable = 16384;
  const std::size_t width = input.type.width;
  return count * (width + 2 * sizeof(std::uint32_t)) <= 2 * input.count * width + kAlwaysAffordable;
}

/// `positions` holds ascending 32-bit positions in `sample`. Each mark also pays `toll` ns.
double estimate_marks(const Sample& sample, const Buffer& positions, double toll,
                      const Choice& choice, EncodingSet allowed_to_values);

/// Appends the positions, of which there may be none, and the input's values there. They take the
/// child slots 0 and 1.
void write_marks(const Numbers& input, Buffer positions, const Choice& choice,
                 EncodingSet allowed_to_values, Buffer& out);

/// What write_marks() wrote, decoded as it is wanted. With `untrusted`, the positions are checked
/// to ascend within the stream.
class Marks {
 public:
  /// Consecutive marks.
  struct Some {
    Positions positions;
    const void* values;
  };

  Marks(ByteReader& reader, Shape shape, const DecodeOptions& options);

  std::size_t count() const { return positions_.count(); }
  Positions positions();
  Numbers values() { return values_.all(); }
  /// The encodings of the values and of the positions. Empty if there are none.
  std::string describe() const;

  /// The marks from `begin` on: at least those among `count` positions, and one more if there is
  /// any.
  Some covering(std::size_t begin, std::size_t count);
  /// The marks in a range.
  Some within(PositionRange range);

  /// Writes the value of the first mark at or after each position. There must be one.
  void values_from(Positions wanted, void* out);
  /// Decodes all the marks at once, if that is quicker for looking in so many scattered places.
  void prepare_for_places(std::size_t places);
  /// One byte for each mark: 1 if its value matches.
  Buffer match(const NumberPredicate& predicate);

  /// Overwrite the marked values among those read, or gathered, into `out`.
  void apply(std::size_t begin, std::size_t count, void* out);
  void apply(Positions wanted, void* out);

 private:
  /// The index of the first mark at or after `position`.
  std::size_t first_from(std::size_t position);
  void prepare_for(std::size_t begin, std::size_t count);
  Some between(std::size_t first, std::size_t end);
  void apply_by_search(Positions wanted, void* out);

  Shape shape_;
  RunningTotals* totals_ = nullptr;  // the decoder of positions_, until that is complete
  LazyLanes positions_;
  LazyLanes values_;
  // A read mostly begins where the last one ended.
  std::size_t last_sought_ = 0;
  std::size_t last_found_ = 0;
};

}  // namespace colstash::detail::numbers
