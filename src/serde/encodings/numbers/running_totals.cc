#include "serde/encodings/numbers/running_totals.h"

#include <algorithm>
#include <cstring>

#include "serde/encodings/numbers/find_kernels.h"
#include "serde/encodings/numbers/map_kernels.h"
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
  const std::size_t point = std::min((position + half) >> steps_.shift, point_count());
  const std::size_t place = point << steps_.shift;
  const bool worth_finding =
      point == 0 || use_stored_sums_ || !points_.buffer.empty() || position + 2 * half < next_;
  if (worth_finding && distance(place, position) < distance(next_, position)) {
    previous_ = point == 0 ? start_ : lane_at(points().data(), point - 1, width());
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

OwnedLanes RunningTotals::add_up_stretches() {
  OwnedLanes sums(type(), point_count(), points_.buffer.reservation());
  for (std::size_t i = 0; i < point_count(); ++i) {
    set_lane(sums.data(), i, width(), sum_of(i << steps_.shift, (i + 1) << steps_.shift));
  }
  return sums;
}

std::uint64_t RunningTotals::sum_of(std::size_t begin, std::size_t end) {
  Tile tile;
  std::uint64_t sum = 0;
  for_each_tile(end - begin, width(), [&](std::size_t first, std::size_t some) {
    steps().read(begin + first, some, tile.data());
    sum += static_cast<std::uint64_t>(reduce_kernels(width()).sum(tile.data(), some, 0));
  });
  return sum;
}

}  // namespace colstash::detail::numbers
