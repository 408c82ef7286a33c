#include "serde/encodings/numbers/approximation.h"

#include <algorithm>
#include <optional>
#include <ranges>

#include "memory/float_state.h"
#include "serde/encodings/numbers/decoder.h"
#include "serde/encodings/numbers/find_kernels.h"
#include "serde/encodings/numbers/keys.h"
#include "serde/encodings/numbers/marks.h"

namespace colstash::detail::numbers {
namespace {

// A dictionary of the floats themselves would be as small, and quicker.
constexpr EncodingSet kForStandIns = ~set_of(Id::dictionary);
// The floats' own estimates have covered these.
constexpr EncodingSet kSeenAlready = kRunEncodings | set_of(Id::sparse);
constexpr EncodingSet kForExceptions = ~EncodingSet{0};
constexpr std::size_t kStandInSlot = 2;
constexpr double kNanosecondsPerException = 3;

// `lanes` begins at position `first`.
void clear_lanes(Positions positions, std::size_t first, std::size_t width, void* lanes) {
  with_lane(width, [=]<class Lane>(Lane) {
    for (const std::uint32_t position : positions) {
      store(advance(lanes, position - first, sizeof(Lane)), Lane{0});
    }
  });
}

class ApproximatedDecoder final : public MappedDecoder {
 public:
  ApproximatedDecoder(const Encoding& encoding, ByteReader& payload, Shape shape,
                      const Approximation& approximation, const DecodeOptions& options)
      : MappedDecoder(shape, open_derived(payload, {approximation.type, shape.count}, options)),
        encoding_(encoding),
        approximation_(approximation),
        narrowed_(approximation.backward_from_narrow != nullptr ? narrowed_in(inner())
                                                                : std::nullopt),
        exceptions_(payload, shape, options) {
    if (options.untrusted && is_ordered()) {
      check_limit();
    }
  }

  void read(std::size_t begin, std::size_t count, void* out) override {
    narrowed_ ? read_narrowed(*narrowed_, begin, count, out)
              : MappedDecoder::read(begin, count, out);
    exceptions_.apply(begin, count, out);
  }
  void gather(Positions positions, void* out) override {
    MappedDecoder::gather(positions, out);
    exceptions_.apply(positions, out);
  }
  void match(const NumberPredicate& predicate, std::uint8_t* out) override {
    constexpr std::size_t kValuesPerSearch = 256;
    if (!is_ordered() || predicate.size() * kValuesPerSearch > size()) {
      MappedDecoder::match(predicate, out);
      return;
    }
    NumberPredicate stand_ins;
    for (const KeyRange& range : predicate) {
      stand_ins.push_back({first_reaching(range.low), first_reaching(range.high + 1) - 1});
    }
    inner().match(clamp(stand_ins, approximation_.type), out);
    const Buffer matches = exceptions_.match(predicate);
    const auto* match = matches.data<std::uint8_t>();
    for (const std::uint32_t position : exceptions_.positions()) {
      out[position] = *match++;
    }
  }
  void add_to(NumberSum& sum) override {
    // With fewer, the rounding of each float could outweigh that of the additions.
    constexpr std::size_t kManyFloats = 256;
    if (approximation_.denominator == 0 || size() < kManyFloats) {
      MappedDecoder::add_to(sum);
      return;
    }
    const auto total = load<__int128_t>(sum_of_stand_ins().words.data());
    with_standard_floats(
        [&] { sum.floating += static_cast<double>(total) / approximation_.denominator; });
    if (exceptions_.count() != 0) {
      add_numbers(exceptions_.values(), sum);
    }
  }
  std::string describe() const override { return described(encoding_, inner().describe()); }

 private:
  void map(const void* stand_ins, std::size_t count, void* out) const override {
    with_standard_floats(
        [&] { approximation_.backward(stand_ins, count, approximation_.exponent, out); });
  }

  void read_narrowed(const Narrowed& stored, std::size_t begin, std::size_t count,
                     void* out) const {
    Tile tile;
    for_each_tile(count, stored.width, [&](std::size_t first, std::size_t some) {
      stored.lanes->read(begin + first, some, tile.data());
      with_standard_floats([&] {
        approximation_.backward_from_narrow(tile.data(), stored.width, some, stored.line,
                                            approximation_.exponent, advance(out, first, width()));
      });
    });
  }

  // Leaves out those under the exceptions.
  Int256 sum_of_stand_ins() {
    NumberSum sum;
    if (exceptions_.count() == 0) {
      inner().add_to(sum);
      return sum.integer;
    }
    const Narrowed stored = narrowed_.value_or(Narrowed{&inner(), width(), {0, 1}});
    const NumberType stored_type = narrowed_ ? unsigned_type(stored.width) : approximation_.type;
    Positions hidden = exceptions_.positions();
    Tile tile;
    for_each_tile(size(), stored.width, [&](std::size_t first, std::size_t some) {
      stored.lanes->read(first, some, tile.data());
      const Positions here = hidden.first(count_below(hidden, first + some));
      clear_lanes(here, first, stored.width, tile.data());
      hidden = hidden.subspan(here.size());
      add_numbers({stored_type, tile.data(), some}, sum);
    });
    return key_of(stored.line.base, approximation_.type) * (size() - exceptions_.count()) +
           sum.integer * stored.line.factor;
  }

  bool is_ordered() const { return approximation_.ordered_within != 0; }

  void check_limit() const {
    const Int256 low = -approximation_.ordered_within;
    const Int256 high = approximation_.ordered_within;
    scan_tiles(inner(), {approximation_.type, size()}, [&](const Numbers& tile, std::size_t) {
      const KeyRange range = key_range(tile);
      require_sound(low <= range.low && range.high <= high, "a float has too many digits");
    });
  }

  // The least stand-in whose float has at least this key, or one past the greatest.
  std::int64_t first_reaching(const Int256& key) const {
    const std::int64_t limit = approximation_.ordered_within;
    const auto all = std::views::iota(-limit, limit + 1);
    const auto sought = key.narrow<std::int64_t>();
    Tile stand_in;
    Tile value;
    const auto is_below = [&](std::int64_t candidate) {
      set_lane(stand_in.data(), 0, width(), static_cast<std::uint64_t>(candidate));
      approximation_.backward(stand_in.data(), 1, approximation_.exponent, value.data());
      const std::uint64_t bits = lane_at(value.data(), 0, width());  // never those of a NaN
      const auto magnitude = static_cast<std::int64_t>(bits & (sign_bit(width()) - 1));
      return (candidate < 0 ? -magnitude : magnitude) < sought;
    };
    const auto found =
        with_standard_floats([&] { return std::ranges::partition_point(all, is_below); });
    return found == all.end() ? limit + 1 : *found;
  }

  const Encoding& encoding_;
  Approximation approximation_;
  std::optional<Narrowed> narrowed_;
  Marks exceptions_;
};

using TilePositions = std::array<std::uint32_t, Tile::capacity(sizeof(float))>;

// Writes the stand-ins of one tile, and the positions of those that do not give their float back.
std::size_t approximate_tile(const Numbers& floats, const Approximation& approximation,
                             std::size_t first, void* stand_ins, TilePositions& exceptions) {
  Tile restored;
  approximation.forward(floats.values, floats.count, approximation.exponent, stand_ins);
  approximation.backward(stand_ins, floats.count, approximation.exponent, restored.data());
  return find_kernels(floats.type.width)
      .unequal(floats.values, restored.data(), floats.count, first, exceptions.data());
}

// An exception takes a neighbour's stand-in, which widens no range and breaks no run.
void hide_exceptions(OwnedLanes& stand_ins, Positions exceptions) {
  const std::size_t width = stand_ins.type.width;
  std::size_t first_exact = 0;
  while (first_exact < exceptions.size() && exceptions[first_exact] == first_exact) {
    ++first_exact;
  }
  for (const std::uint32_t position : exceptions) {
    const std::size_t neighbour = position < first_exact ? first_exact : position - 1;
    set_lane(stand_ins.data(), position, width, lane_at(stand_ins.data(), neighbour, width));
  }
}

struct Approximated {
  OwnedLanes stand_ins;
  Buffer exceptions;
};

std::optional<Approximated> approximate(const Numbers& floats, const Approximation& approximation,
                                        Reservation* scratch) {
  const std::size_t width = floats.type.width;
  Approximated result{{approximation.type, floats.count, scratch}, Buffer(scratch)};
  std::size_t exceptions = 0;
  const std::size_t most = floats.count / 2;
  for_each_tile(floats.count, width, [&](std::size_t first, std::size_t count) {
    if (exceptions <= most) {
      TilePositions found;
      const std::size_t more = approximate_tile(
          {floats.type, advance(floats.values, first, width), count}, approximation, first,
          advance(result.stand_ins.data(), first, approximation.type.width), found);
      result.exceptions.append(found.data(), more * sizeof(found[0]));
      exceptions += more;
    }
  });
  if (exceptions > most) {
    return std::nullopt;
  }
  hide_exceptions(result.stand_ins, result.exceptions.view<std::uint32_t>());
  return result;
}

}  // namespace

std::size_t count_exceptions(const Numbers& floats, const Approximation& approximation) {
  Tile stand_ins;
  TilePositions found;
  return approximate_tile(floats, approximation, 0, stand_ins.data(), found);
}

double estimate_approximated(const Sample& sample, const Approximation& approximation,
                             const Choice& choice) {
  const auto result = approximate(sample, approximation, choice.scratch);
  if (!result) {
    return kUnsuited;
  }
  return estimate_derived(
             {result->stand_ins.view()}, static_cast<double>(sample.population),
             choice.child(kStandInSlot, kForStandIns & ~(kSeenAlready & choice.allowed))) +
         estimate_marks(sample, result->exceptions, kNanosecondsPerException, choice,
                        set_of(Id::dictionary, Id::alp));
}

bool write_approximated(const Numbers& floats, const Approximation& approximation,
                        const Choice& choice, Buffer& out) {
  auto result = approximate(floats, approximation, choice.scratch);
  if (!result) {
    return false;
  }
  write_derived(std::move(result->stand_ins), choice.child(kStandInSlot, kForStandIns), out);
  write_marks(floats, std::move(result->exceptions), choice, kForExceptions, out);
  return true;
}

std::unique_ptr<NumberDecoder> open_approximated(const Encoding& encoding, ByteReader& payload,
                                                 Shape shape, const Approximation& approximation,
                                                 const DecodeOptions& options) {
  return std::make_unique<ApproximatedDecoder>(encoding, payload, shape, approximation, options);
}

}  // namespace colstash::detail::numbers
