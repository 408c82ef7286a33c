// One common value, and the others as exceptions.
#include <cstring>

#include "serde/encodings/numbers/decoder.h"
#include "serde/encodings/numbers/find_kernels.h"
#include "serde/encodings/numbers/keys.h"
#include "serde/encodings/numbers/map_kernels.h"
#include "serde/encodings/numbers/marks.h"
#include "serde/encodings/numbers/matcher.h"
#include "serde/encodings/numbers/reduce_kernels.h"
#include "serde/encodings/numbers/sampling.h"

namespace colstash::detail::numbers {
namespace {

constexpr EncodingSet kForExceptions = ~EncodingSet{0};
constexpr double kNanosecondsPerException = 1.5;
constexpr double kMostExceptionsPerValue = 0.6;

class SparseDecoder final : public TiledDecoder {
 public:
  SparseDecoder(ByteReader& payload, Shape shape, const DecodeOptions& options)
      : TiledDecoder(shape),
        common_(read_lane(payload, shape.type.width)),
        exceptions_(payload, shape, options) {}

  void read(std::size_t begin, std::size_t count, void* out) override {
    const MapKernels& kernels = map_kernels(width());
    for_each_tile(count, width(), [&](std::size_t first, std::size_t some) {
      kernels.fill({common_, 0}, some, advance(out, first, width()));
      exceptions_.apply(begin + first, some, advance(out, first, width()));
    });
  }

  void gather(Positions positions, void* out) override {
    map_kernels(width()).fill({common_, 0}, positions.size(), out);
    exceptions_.apply(positions, out);
  }

  void match(const NumberPredicate& predicate, std::uint8_t* out) override {
    std::memset(out, Matcher(type(), predicate).contains_lane(common_) ? 1 : 0, size());
    const Buffer matches = exceptions_.match(predicate);
    const auto* match = matches.data<std::uint8_t>();
    for (const std::uint32_t position : exceptions_.positions()) {
      out[position] = *match++;
    }
  }

  void add_to(NumberSum& sum) override {
    const Numbers others = exceptions_.values();
    add_repeated(type(), common_, size() - others.count, sum);
    if (others.count != 0) {
      add_numbers(others, sum);
    }
  }

  void sum_ranges(PositionRanges ranges, std::uint64_t* sums) override {
    const ReduceKernels& kernels = reduce_kernels(width());
    exceptions_.prepare_for_places(ranges.size());
    for (const PositionRange& range : ranges) {
      const Marks::Some others = exceptions_.within(range);
      const std::size_t count = others.positions.size();
      *sums++ = common_ * (range.end - range.begin - count) +
                (count == 0 ? 0 : static_cast<std::uint64_t>(kernels.sum(others.values, count, 0)));
    }
  }

  std::string describe() const override { return described(kSparse, exceptions_.describe()); }

 private:
  std::uint64_t common_;
  Marks exceptions_;
};

// Polls a few values. One that fills much of the stream is all but sure to win.
std::uint64_t commonest(const Numbers& numbers) {
  constexpr std::size_t kVoters = 96;
  constexpr std::size_t kCandidates = 12;
  const std::size_t width = numbers.type.width;
  Tile voters;
  const Numbers polled = spread_out(numbers, kVoters, voters);
  std::uint64_t winner = 0;
  std::size_t most_votes = 0;
  for (std::size_t i = 0; i < kCandidates && 2 * most_votes <= polled.count; ++i) {
    const std::uint64_t lane = lane_at(polled.values, i * polled.count / kCandidates, width);
    const std::size_t votes = reduce_kernels(width).count_equal(polled.values, polled.count, lane);
    if (votes > most_votes) {
      winner = lane;
      most_votes = votes;
    }
  }
  return winner;
}

struct Split {
  explicit Split(const Numbers& values)
      : numbers(values),
        common(commonest(values)),
        exceptions(
            values.count -
            reduce_kernels(values.type.width).count_equal(values.values, values.count, common)) {}

  Buffer positions(Reservation* scratch) const {
    Buffer found(scratch);
    find_kernels(numbers.type.width)
        .outside(numbers.values, numbers.count, {common, 0}, 0,
                 found.renew<std::uint32_t>(exceptions));
    return found;
  }

  Numbers numbers;
  std::uint64_t common;
  std::size_t exceptions;
};

double estimate(const Sample& sample, const Choice& choice, double ceiling) {
  constexpr double kTypicalHeader = 32;
  const Split split(sample);
  const auto found = static_cast<double>(split.exceptions);
  if (found > kMostExceptionsPerValue * static_cast<double>(sample.count) ||
      sample.extrapolate(found) * (bytes_worth(kNanosecondsPerException) + 2.0 / 8) >= ceiling) {
    return kUnsuited;
  }
  return kTypicalHeader + estimate_marks(sample, split.positions(choice.scratch),
                                         kNanosecondsPerException, choice, kForExceptions);
}

bool encode(const Input& input, const Choice& choice, Buffer& out) {
  const Split split(input);
  if (!marks_fit(split.exceptions, input)) {
    return false;
  }
  write_lane(out, split.common, input.type.width);
  write_marks(input, split.positions(choice.scratch), choice, kForExceptions, out);
  return true;
}

}  // namespace

const Encoding kSparse{
    Id::sparse, "sparse", fits_lane, 0.05, estimate, encode, open_as<SparseDecoder>};

}  // namespace colstash::detail::numbers
