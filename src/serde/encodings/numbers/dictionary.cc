// Each distinct value once, and a code for every position.
#include <cmath>

#include "serde/encodings/numbers/chooser.h"
#include "serde/encodings/numbers/decoder.h"
#include "serde/encodings/numbers/distinct.h"
#include "serde/encodings/numbers/lazy_lanes.h"
#include "serde/encodings/numbers/map_kernels.h"
#include "serde/encodings/numbers/reduce_kernels.h"
#include "serde/encodings/numbers/sampling.h"

namespace colstash::detail::numbers {
namespace {

constexpr EncodingSet kForEntries =
    kPackings | set_of(Id::delta, Id::alp, Id::single_precision, Id::exponents);
constexpr EncodingSet kForCodes =
    kPackings | kRunEncodings | set_of(Id::delta, Id::sparse, Id::repeats);
// To find, sort and decode an entry.
constexpr double kNanosecondsPerEntry = 6;

NumberType code_type(std::size_t entries) {
  return unsigned_type(width_for(entries - 1));
}

class DictionaryDecoder final : public MappedDecoder {
 public:
  DictionaryDecoder(Shape shape, LazyLanes entries, std::unique_ptr<NumberDecoder> codes)
      : MappedDecoder(shape, std::move(codes)),
        entries_(std::move(entries)),
        code_type_(code_type(entries_.count())) {}

  void match(const NumberPredicate& predicate, std::uint8_t* out) override {
    Buffer storage(entries_.scratch());
    auto* matches = storage.renew<std::uint8_t>(entries_.count());
    match_numbers(entries_.all(), predicate, matches);
    if (const auto codes = few_ranges({matches, entries_.count()})) {
      inner().match(*codes, out);
      return;
    }
    scan_tiles(inner(), {code_type_, size()}, [&](const Numbers& codes, std::size_t first) {
      map_kernels(1).look_up(matches, codes.values, code_type_.width, 0, codes.count, out + first);
    });
  }

  std::string describe() const override {
    return described(kDictionary, entries_.describe() + ", " + inner().describe());
  }

 private:
  void map(const void* codes, std::size_t count, void* out) const override {
    map_kernels(width()).look_up(entries_for(codes, count), codes, code_type_.width, 0, count, out);
  }

  // A few rows are not worth decoding every entry for.
  const void* entries_for(const void* codes, std::size_t count) const {
    if (entries_.complete() || count > entries_.few()) {
      return entries_.all().values;
    }
    const void* entries = nullptr;
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t code = lane_at(codes, i, code_type_.width);
      entries = entries_.need(code, code + 1);
    }
    return entries;
  }

  mutable LazyLanes entries_;
  NumberType code_type_;
};

OwnedLanes look_up(const OwnedLanes& table, const Numbers& codes) {
  OwnedLanes found(table.type, codes.count, table.buffer.reservation());
  map_kernels(table.type.width)
      .look_up(table.data(), codes.values, sizeof(Code), 0, codes.count, found.data());
  return found;
}

// Renumbers `codes` by their places in `order`.
OwnedLanes renumber(const Numbers& codes, const OwnedLanes& order) {
  OwnedLanes places(code_type(order.count()), order.count(), order.buffer.reservation());
  with_lane(places.type.width, [&]<class Lane>(Lane) {
    Lane* table = places.buffer.data<Lane>();
    Lane place = 0;
    for (const Code code : order.buffer.view<Code>()) {
      table[code] = place++;
    }
  });
  return look_up(places, codes);
}

struct Ordering {
  OwnedLanes order;
  double codes_cost;
};

// Sorted entries are small, and near values get near codes. Common entries first gives skewed data
// small codes. `codes` is a sample of those of `distinct`.
Ordering best_ordering(const Distinct& distinct, const Sample& codes, const Choice& choice) {
  const std::size_t entries = distinct.entries.count();
  const auto cost_in = [&](const OwnedLanes& order, EncodingSet allowed) {
    Choice terms = choice;
    terms.precedent = nullptr;
    terms.depth = std::min(choice.depth, 3);
    const OwnedLanes renumbered = renumber(codes, order);
    return estimate_best({{renumbered.view(), Extent{0, entries - 1}}, codes.population},
                         terms.child(0, allowed));
  };

  OwnedLanes sorted = codes_up_to(entries, choice.scratch);
  sort_by(distinct.entries.view(), sorted);
  const double sorted_cost = cost_in(sorted, kPackings | set_of(Id::delta, Id::runs));
  constexpr std::size_t kLeastUsesForSkew = 4;
  if (entries * kLeastUsesForSkew > distinct.codes.count()) {
    return {std::move(sorted), sorted_cost};
  }

  Buffer storage(choice.scratch);
  auto* rarities = storage.renew<std::int32_t>(entries);
  std::fill_n(rarities, entries, 0);
  for (const Code code : distinct.codes.buffer.view<Code>()) {
    --rarities[code];
  }
  OwnedLanes by_use(kCode, choice.scratch);
  by_use.buffer.append(sorted.data(), sorted.buffer.size());
  sort_by({signed_type(sizeof(*rarities)), rarities, entries}, by_use);
  const double unsorted_entries = static_cast<double>(entries * bits_for(entries)) / 8;
  const double by_use_cost = cost_in(by_use, set_of(Id::bins, Id::sparse)) + unsorted_entries;
  if (by_use_cost < sorted_cost) {
    return {std::move(by_use), by_use_cost};
  }
  return {std::move(sorted), sorted_cost};
}

struct Diversity {
  /// In the whole stream.
  double entries;
  /// The share of the stream's values that the sample never saw.
  double unseen;
};

// Chao's estimator, counting windows rather than values because neighbours are often equal.
Diversity estimate_diversity(const Sample& sample, const Distinct& distinct, Reservation* scratch) {
  const std::size_t entries = distinct.entries.count();
  const auto seen = static_cast<double>(entries);
  if (sample.count == sample.population) {
    return {seen, 0};
  }
  Buffer storage(scratch);
  auto* windows = storage.renew<std::uint8_t>(entries);
  std::fill_n(windows, entries, 0);
  const Code* codes = distinct.codes.buffer.data<Code>();
  for (std::size_t window = 0, i = 0; window < 8; ++window) {
    for (const std::size_t end = sample.count * (window + 1) / 8; i < end; ++i) {
      windows[codes[i]] |= static_cast<std::uint8_t>(1U << window);
    }
  }
  std::uint32_t in_one = 0;
  std::uint32_t in_one_or_two = 0;
  for (std::size_t code = 0; code < entries; ++code) {
    const unsigned others = windows[code] & (windows[code] - 1U);
    in_one += others == 0 ? 1 : 0;
    in_one_or_two += (others & (others - 1)) == 0 ? 1 : 0;
  }
  const double once = in_one;
  const double twice = in_one_or_two - in_one;
  const double missed = once * std::max(once - 1, 0.0) / (2 * (twice + 1));
  return {seen + std::min(missed, sample.extrapolate(once) - once),
          once / static_cast<double>(sample.count)};
}

std::size_t most_entries(std::size_t count) {
  return std::min({kMostDistinct, count, std::max(Sample::kWindow, count / 3 * 2)});
}

double estimate(const Sample& sample, const Choice& choice, double ceiling) {
  // In so small a range, every value can have a bin of its own.
  constexpr std::uint64_t kSmallRange = 16;
  if (choice.depth < 2 || spread(sample.extent(), sample.type.width) < kSmallRange) {
    return kUnsuited;
  }
  const auto distinct = find_distinct(sample, sample.count - sample.count / 64, choice.scratch);
  if (!distinct) {
    return kUnsuited;
  }
  const auto seen = static_cast<double>(distinct->entries.count());
  const Diversity diversity = estimate_diversity(sample, *distinct, choice.scratch);
  if (diversity.entries > static_cast<double>(most_entries(sample.population))) {
    return kUnsuited;
  }
  // Sorting saves each entry the bits that its place would take, less what gaps of mixed sizes
  // waste.
  constexpr double kGapWaste = 3;
  const double unsorted = estimate_derived({distinct->entries.view()}, diversity.entries,
                                           choice.child(0, set_of(Id::alp, Id::single_precision)));
  const double saved_bits = std::max(0.0, std::log2(diversity.entries) - kGapWaste);
  // Chao's figure is a lower bound, and falls further short the more the sample has missed.
  const double handled = diversity.entries * (1 + diversity.unseen);
  const double entries_cost = std::max(unsorted - diversity.entries * saved_bits / 8, 0.0) +
                              bytes_worth(handled * kNanosecondsPerEntry);
  const double wider_codes =
      sample.bytes_at(std::log2(diversity.entries / seen) * std::min(1.0, 2 * diversity.unseen));
  // Codes are hardly ever smaller than half of their bits unless runs or sparse would do as well.
  if (entries_cost + wider_codes + sample.bytes_at(std::log2(seen) / 3) >= ceiling) {
    return kUnsuited;
  }
  const Sample codes{{distinct->codes.view()}, sample.population};
  return entries_cost + wider_codes + best_ordering(*distinct, codes, choice).codes_cost;
}

bool encode(const Input& input, const Choice& choice, Buffer& out) {
  auto distinct = find_distinct(input, most_entries(input.count), choice.scratch);
  if (!distinct) {
    return false;
  }
  const Input first_codes{distinct->codes.view()};
  Buffer storage(choice.scratch);
  OwnedLanes order = best_ordering(*distinct, take_sample(first_codes, storage), choice).order;
  const OwnedLanes codes = renumber(first_codes, order);
  distinct->codes.buffer.reset();
  OwnedLanes entries = look_up(distinct->entries, order.view());
  distinct.reset();

  const Extent extent{0, entries.count() - 1};
  write_varint(out, entries.count());
  write_derived(std::move(entries), choice.child(0, kForEntries), out);
  write_best({codes.view(), extent}, choice.child(1, kForCodes), out);
  return true;
}

std::unique_ptr<NumberDecoder> open(ByteReader& payload, Shape shape,
                                    const DecodeOptions& options) {
  const std::size_t count = read_count(payload, std::min(shape.count, kMostDistinct));
  require_sound(count != 0, "a dictionary of numbers is empty");
  const Shape codes_shape{code_type(count), shape.count};
  require_sound(codes_shape.type.width <= shape.type.width, "a dictionary of bytes is too large");
  LazyLanes entries = open_lazily(payload, {shape.type, count}, options);
  auto codes = open_numbers(payload, codes_shape.type, shape.count, options);
  if (options.untrusted) {
    scan_tiles(*codes, codes_shape, [&](const Numbers& tile, std::size_t) {
      require_sound(extent_of(tile).high < count, "a code is outside its dictionary of numbers");
    });
  }
  return std::make_unique<DictionaryDecoder>(shape, std::move(entries), std::move(codes));
}

}  // namespace

const Encoding kDictionary{Id::dictionary, "dictionary", fits_lane, 0.55, estimate, encode, open};

}  // namespace colstash::detail::numbers
