#include "serde/encodings/numbers/running_totals.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "serde/encodings/numbers/find_kernels.h"
#include "serde/encodings/numbers/map_kernels.h"
#include "serde/encodings/numbers/packed_array.h"
#include "serde/encodings/numbers/reduce_kernels.h"

namespace colstash::detail::numbers {
namespace {

constexpr auto kRestartsId = static_cast<EncodingId>(Id::restarts);
// Fewer steps than this are added up about as quickly as restart points are opened and used.
constexpr std::size_t kFewSteps = 4096;
// A sum takes a byte or two, and a stretch is as long as it must be to take this many...
constexpr std::size_t kStretchBytes = 256;
// ...but from one frame to eight.
constexpr unsigned kLeastShift = 8;
constexpr unsigned kMostShift = 11;
constexpr unsigned kMostStoredShift = 30;

// `write_values()` appends the steps as a derived stream.
template <class WriteValues>
void write_restarts(const Numbers& totals, std::uint64_t start, const Choice& choice, Buffer& out,
                    WriteValues&& write_values) {
  write_stream(out, kRestartsId, [&] {
    const std::size_t begin = out.size();
    write_values();
    const std::size_t stretch = totals.count * kStretchBytes / (out.size() - begin);
    const unsigned shift = std::clamp(bits_for(stretch), kLeastShift, kMostShift);
    write_varint(out, shift);

    const std::size_t width = totals.type.width;
    OwnedLanes sums(signed_type(width), (totals.count - 1) >> shift, choice.scratch);
    std::uint64_t previous = start;
    for (std::size_t i = 0; i < sums.count(); ++i) {
      const std::uint64_t total = lane_at(totals.values, ((i + 1) << shift) - 1, width);
      set_lane(sums.data(), i, width, total - std::exchange(previous, total));
    }
    const Choice packed{.scratch = choice.scratch,
                        .depth = std::min(choice.depth, 1),
                        .allowed = 0,
                        .used = choice.used};
    write_derived(std::move(sums), packed, out);
  });
  note_use(choice.used, kRestartsId);
}

std::size_t distance(std::size_t left, std::size_t right) {
  return std::max(left, right) - std::min(left, right);
}

}  // namespace

void write_derived_steps(OwnedLanes steps, const void* totals, std::uint64_t start,
                         const Choice& choice, Buffer& out) {
  const Numbers all_totals{steps.type, totals, steps.count()};
  const auto write_values = [&] { write_derived(std::move(steps), choice, out); };
  if (all_totals.count < kFewSteps) {
    write_values();
    return;
  }
  write_varint(out, kUnchanged);
  write_restarts(all_totals, start, choice, out, write_values);
}

void write_steps(const Numbers& steps, const void* totals, const EncodeOptions& options,
                 Buffer& out) {
  if (steps.count < kFewSteps) {
    encode_numbers(steps, options, out);
    return;
  }
  const Choice choice{.scratch = options.scratch, .depth = options.depth, .used = options.used};
  write_restarts({steps.type, totals, steps.count}, 0, choice, out, [&] {
    write_varint(out, kUnchanged);
    encode_numbers(steps, options, out);
  });
}

Steps open_derived_steps(ByteReader& reader, Shape shape, const DecodeOptions& options) {
  if (ByteReader(reader).varint() != kUnchanged) {
    return {open_derived(reader, shape, options)};
  }
  reader.varint();
  return open_steps(reader, shape, options);
}

Steps open_steps(ByteReader& reader, Shape shape, const DecodeOptions& options) {
  if (ByteReader ahead = reader; read_stream(ahead).encoding != kRestartsId) {
    return {open_numbers(reader, shape.type, shape.count, options)};
  }
  ByteReader payload(read_stream(reader).payload);
  Steps steps{open_derived(payload, shape, options)};
  steps.shift = static_cast<unsigned>(read_count(payload, kMostStoredShift));
  const std::size_t sums = (shape.count - 1) >> steps.shift;
  require_sound(sums != 0, "a stream of numbers is too short for its restart points");
  steps.sums = open_derived(payload, {signed_type(shape.type.width), sums}, options);
  require_sound(payload.rest().empty(), "a stream of numbers has bytes left over");
  return steps;
}

RunningTotals::RunningTotals(Shape shape, std::uint64_t start, Steps steps,
                             const DecodeOptions& options)
    : TiledDecoder(shape),
      start_(start),
      steps_(std::move(steps)),
      narrowed_(narrowed_in(*steps_.values)),
      use_stored_sums_(steps_.sums && (!options.untrusted || options.check_restarts)),
      points_(shape.type, options.scratch),
      previous_(start) {
  if (use_stored_sums_ && options.untrusted) {
    const OwnedLanes actual = add_up_stretches();
    OwnedLanes stored(type(), point_count(), options.scratch);
    steps_.sums->read(0, point_count(), stored.data());
    require_sound(std::memcmp(stored.data(), actual.data(), actual.buffer.size()) == 0,
                  "a restart point disagrees with its stream of numbers");
  }
}

void RunningTotals::read(std::size_t begin, std::size_t count, void* out) {
  before(begin);
  for_each_tile(count, width(), [&](std::size_t first, std::size_t some) {
    void* tile = advance(out, first, width());
    steps().read(next_, some, tile);
    previous_ = map_kernels(width()).accumulate(tile, some, previous_);
    next_ += some;
  });
}

void RunningTotals::gather(Positions positions, void* out) {
  if (!use_stored_sums_ || !are_scattered(positions)) {
    return TiledDecoder::gather(positions, out);
  }
  for_each_batch(positions, [&](Positions batch, std::size_t first) {
    gather_from_points(batch, advance(out, first, width()));
  });
}

// A value in the first half of its stretch is added up from the point or the wanted value before
// it. One in the second half is counted back from the point or the wanted value after it.
void RunningTotals::gather_from_points(Positions batch, void* out) {
  const unsigned shift = steps_.shift;
  const std::uint32_t half = (std::uint32_t{1} << shift) / 2;
  const auto counts_back = [&](std::uint32_t position) {
    return (position & half) != 0 && position >> shift < point_count();
  };
  const auto shares_stretch = [&](std::size_t i, std::size_t other) {
    return other < batch.size() && batch[i] >> shift == batch[other] >> shift;
  };
  std::array<PositionRange, kPickBatch> ranges;
  for (std::size_t i = 0; i < batch.size(); ++i) {
    const std::uint32_t first = batch[i] >> shift << shift;
    if (counts_back(batch[i])) {
      ranges[i] = {batch[i] + 1, shares_stretch(i, i + 1) ? batch[i + 1] + 1 : first + 2 * half};
    } else {
      ranges[i] = {shares_stretch(i, i - 1) ? batch[i - 1] + 1 : first, batch[i] + 1};
    }
  }
  std::array<std::uint64_t, kPickBatch> totals;
  sum_steps({ranges.data(), batch.size()}, totals.data());
  for (std::size_t i = 0; i < batch.size(); ++i) {
    if (!counts_back(batch[i])) {
      totals[i] += shares_stretch(i, i - 1) ? totals[i - 1] : point(batch[i] >> shift);
    }
  }
  for (std::size_t i = batch.size(); i-- > 0;) {
    if (counts_back(batch[i])) {
      const std::size_t next = (batch[i] >> shift) + 1;
      totals[i] = (shares_stretch(i, i + 1) ? totals[i + 1] : point(next)) - totals[i];
    }
    set_lane(out, i, width(), totals[i]);
  }
}

// No step is under the base of their line. So the totals of a stretch lie between its two points,
// give or take what steps below zero can come to; which is nothing if the totals are sorted.
void RunningTotals::match(const NumberPredicate& predicate, std::uint8_t* out) {
  if (!use_stored_sums_ || !narrowed_) {
    return TiledDecoder::match(predicate, out);
  }
  const std::uint64_t least = sign_extend(narrowed_->line.base, width());
  const bool can_fall = static_cast<std::int64_t>(least) < 0;
  const std::uint64_t magnitude = can_fall ? 0 - least : least;
  const LaneSum widest_step =
      LaneSum{narrowed_->line.factor} * lane_mask(narrowed_->width) + magnitude;
  if (widest_step > lane_mask(width()) >> steps_.shift) {  // a stretch could wrap all the way round
    return TiledDecoder::match(predicate, out);
  }
  const std::uint64_t slack = can_fall ? magnitude << steps_.shift : 0;
  const Matcher matcher(type(), predicate);
  const auto judge = [&](std::size_t stretch) -> std::optional<bool> {
    if (stretch == point_count()) {
      return std::nullopt;
    }
    const std::uint64_t low = point(stretch) - slack;
    return matcher.judge({low, spread({low, point(stretch + 1) + slack}, width())});
  };
  match_zones(matcher, std::size_t{1} << steps_.shift, judge, out);
}

std::string RunningTotals::describe() const {
  return steps_.sums ? message(kRestartsName, "(", steps().describe(), ")") : steps().describe();
}

std::uint64_t RunningTotals::before(std::size_t position) {
  if (position != next_) {
    jump_near(position);
    previous_ += position < next_ ? 0 - sum_of(position, next_) : sum_of(next_, position);
    next_ = position;
  }
  return previous_;
}

// Points that are not stored take a pass to find. Only a reader that goes far back gains by that.
void RunningTotals::jump_near(std::size_t position) {
  const std::size_t half = (std::size_t{1} << steps_.shift) / 2;
  const std::size_t stretch = std::min((position + half) >> steps_.shift, point_count());
  const std::size_t place = stretch << steps_.shift;
  const bool worth_finding =
      stretch == 0 || use_stored_sums_ || !points_.buffer.empty() || position + 2 * half < next_;
  if (worth_finding && distance(place, position) < distance(next_, position)) {
    previous_ = point(stretch);
    next_ = place;
  }
}

std::pair<std::size_t, std::size_t> RunningTotals::stretch_reaching(std::size_t total) {
  if (!use_stored_sums_) {
    return {0, size()};
  }
  const std::size_t stretch = count_below(points().buffer.view<std::uint32_t>(), total);
  return {stretch << steps_.shift, std::min(size(), (stretch + 1) << steps_.shift)};
}

const OwnedLanes& RunningTotals::points() {
  if (points_.buffer.empty()) {
    OwnedLanes sums(type(), points_.buffer.reservation());
    if (use_stored_sums_) {
      steps_.sums->read(0, point_count(), sums.buffer.renew(point_count() * width()));
    } else {
      sums = add_up_stretches();
    }
    map_kernels(width()).accumulate(sums.data(), point_count(), start_);
    points_ = std::move(sums);
  }
  return points_;
}

std::uint64_t RunningTotals::point(std::size_t stretch) {
  return stretch == 0 ? start_ : lane_at(points().data(), stretch - 1, width());
}

OwnedLanes RunningTotals::add_up_stretches() {
  OwnedLanes sums(type(), point_count(), points_.buffer.reservation());
  for (std::size_t i = 0; i < point_count(); ++i) {
    set_lane(sums.data(), i, width(), sum_of(i << steps_.shift, (i + 1) << steps_.shift));
  }
  return sums;
}

void RunningTotals::sum_steps(PositionRanges ranges, std::uint64_t* sums) {
  if (!narrowed_) {
    return steps().sum_ranges(ranges, sums);
  }
  narrowed_->lanes->sum_ranges(ranges, sums);
  const Line line = narrowed_->line;
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    sums[i] = sums[i] * line.factor + (ranges[i].end - ranges[i].begin) * line.base;
  }
}

std::uint64_t RunningTotals::sum_of(std::size_t begin, std::size_t end) {
  const PositionRange range{static_cast<std::uint32_t>(begin), static_cast<std::uint32_t>(end)};
  std::uint64_t sum = 0;
  sum_steps({&range, 1}, &sum);
  return sum;
}

}  // namespace colstash::detail::numbers
