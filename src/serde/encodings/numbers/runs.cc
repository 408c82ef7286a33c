// Each run of equal values once, with the position where it ends.
#include <algorithm>
#include <cstring>
#include <utility>

#include "memory/float_state.h"
#include "serde/encodings/numbers/decoder.h"
#include "serde/encodings/numbers/find_kernels.h"
#include "serde/encodings/numbers/keys.h"
#include "serde/encodings/numbers/map_kernels.h"
#include "serde/encodings/numbers/marks.h"
#include "serde/encodings/numbers/reduce_kernels.h"
#include "serde/encodings/numbers/run_ends.h"

namespace colstash::detail::numbers {
namespace {

constexpr EncodingSet kForValues = ~kRunEncodings;
constexpr double kNanosecondsPerRun = 2;

// Runs that are longer than this on average are quicker to fill one by one.
constexpr std::size_t short_run(std::size_t width) {
  return width == sizeof(std::uint64_t) ? 16 : 8;
}

// As count_below(), but quicker when the answer is small.
std::size_t count_few_below(Positions positions, std::uint32_t limit) {
  constexpr std::size_t kGroup = 16;
  std::size_t passed = 0;
  while (passed + kGroup < positions.size() && positions[passed + kGroup] < limit) {
    passed += kGroup;
  }
  if (passed + kGroup > positions.size()) {
    return passed + count_below(positions.subspan(passed), limit);
  }
  std::uint32_t below = 0;
  for (const std::uint32_t position : positions.subspan(passed).first<kGroup>()) {
    below += static_cast<std::int32_t>(position) < static_cast<std::int32_t>(limit) ? 1 : 0;
  }
  return passed + below;
}

class RunsDecoder final : public TiledDecoder {
 public:
  RunsDecoder(ByteReader& payload, Shape shape, const DecodeOptions& options)
      : TiledDecoder(shape), runs_(payload, shape, options), totals_(options.scratch) {
    require_sound(
        runs_.count() != 0 && (!options.untrusted || runs_.positions().back() == size() - 1),
        "runs of numbers do not fill their stream");
  }

  void read(std::size_t begin, std::size_t count, void* out) override {
    const Marks::Some runs = runs_.covering(begin, count);
    const MapKernels& kernels = map_kernels(width());
    const auto expand = size() < runs_.count() * short_run(width()) ? kernels.expand_short_runs
                                                                    : kernels.expand_runs;
    expand(runs.values, runs.positions.data(), begin, count, out);
  }

  void gather(Positions positions, void* out) override {
    // A search takes about as long as expanding this many values.
    constexpr std::size_t kValuesPerSearch = 128;
    if (lie_apart(positions, kValuesPerSearch)) {
      runs_.values_from(positions, out);
      return;
    }
    if (!positions.empty()) {  // so many rows, if they were spread over the whole stream
      runs_.prepare_for_places(positions.size() * (positions.back() - positions.front()) / size());
    }
    TiledDecoder::gather(positions, out);
  }

  // Neighbours that agree are joined first: a selective filter leaves few, long runs.
  void match(const NumberPredicate& predicate, std::uint8_t* out) override {
    const Buffer matches = runs_.match(predicate);
    const Numbers flags{kUint8, matches.data(), matches.size()};
    const std::size_t joined = count_runs(flags);
    if (joined == 1) {
      std::memset(out, matches.data<std::uint8_t>()[0], size());
      return;
    }
    const Buffer last_runs = last_positions(flags, joined, matches.reservation());
    const auto of_last_runs = [&](const Numbers& of_each_run) {
      return lanes_at(of_each_run, last_runs.view<std::uint32_t>(), matches.reservation());
    };
    const OwnedLanes lasts = of_last_runs({kUint32, runs_.positions().data(), runs_.count()});
    map_kernels(1).expand_runs(of_last_runs(flags).data(), lasts.buffer.data<std::uint32_t>(), 0,
                               size(), out);
  }

  void sum_ranges(PositionRanges ranges, std::uint64_t* sums) override {
    runs_.prepare_for_places(ranges.size());
    for (std::size_t first = 0, end = 0; first < ranges.size(); first = end) {
      do {
        ++end;
      } while (end < ranges.size() && ranges[end].begin == ranges[end - 1].end);
      sum_adjoining(ranges.subspan(first, end - first), sums + first);
    }
  }

  void add_to(NumberSum& sum) override {
    const Positions lasts = runs_.positions();
    const void* values = runs_.values().values;
    if (is_floating(type())) {
      with_standard_floats(
          [&] { sum.floating += reduce_kernels(width()).float_sum_of_runs(values, lasts); });
      return;
    }
    const std::uint64_t flip = order_flip(type());
    LaneSum flipped = 0;
    with_lane(width(), [&]<class Lane>(Lane) {
      const auto* lanes = static_cast<const Lane*>(values);
      for (std::size_t run = 0, begin = 0; run < lasts.size(); begin = lasts[run++] + 1) {
        flipped += LaneSum{lanes[run] ^ flip} * (lasts[run] + 1 - begin);
      }
    });
    add_integer(to_int256(flipped) - Int256(flip) * size(), sum);
  }

  std::string describe() const override { return described(kRuns, runs_.describe()); }

 private:
  // Ranges with no gap between them take one search.
  void sum_adjoining(PositionRanges ranges, std::uint64_t* sums) {
    std::uint32_t at = ranges.front().begin;
    if (at == ranges.back().end) {
      std::fill_n(sums, ranges.size(), 0);
      return;
    }
    const std::uint32_t end = ranges.back().end;
    const Marks::Some runs = runs_.covering(at, end - at);
    const Positions lasts = runs.positions.first(count_below(runs.positions, end - 1) + 1);
    auto* totals = totals_.renew<std::uint64_t>(lasts.size());
    with_lane(width(), [&]<class Lane>(Lane) {
      const auto* values = static_cast<const Lane*>(runs.values);
      std::uint64_t total = 0;
      for (std::size_t run = 0; run < lasts.size(); at = lasts[run++] + 1) {
        totals[run] = total += std::uint64_t{values[run]} * (lasts[run] + 1 - at);
      }
      std::uint64_t before = 0;
      std::size_t run = 0;
      for (const PositionRange& range : ranges) {
        if (lasts[run] + 1 < range.end) {
          run += count_few_below(lasts.subspan(run), range.end - 1);
        }
        total = totals[run] - std::uint64_t{values[run]} * (lasts[run] + 1 - range.end);
        *sums++ = total - std::exchange(before, total);
      }
    });
  }

  Marks runs_;
  Buffer totals_;  // up to the end of each run that a sum covers
};

double estimate(const Sample& sample, const Choice& choice, double ceiling) {
  const std::size_t runs = count_runs(sample);
  const auto found = static_cast<double>(runs);
  if (found > kMostRunsPerValue * static_cast<double>(sample.count) ||
      sample.extrapolate(found) * (bytes_worth(kNanosecondsPerRun) + 1.0 / 8) >= ceiling) {
    return kUnsuited;
  }
  return estimate_marks(sample, last_positions(sample, runs, choice.scratch), kNanosecondsPerRun,
                        choice, kForValues);
}

bool encode(const Input& input, const Choice& choice, Buffer& out) {
  const std::size_t runs = count_runs(input);
  if (!marks_fit(runs, input)) {
    return false;
  }
  write_marks(input, last_positions(input, runs, choice.scratch), choice, kForValues, out);
  return true;
}

}  // namespace

const Encoding kRuns{Id::runs, "runs", fits_lane, 0.05, estimate, encode, open_as<RunsDecoder>};

}  // namespace colstash::detail::numbers
