// Values of a small range, several to a byte. Coding those bytes in bins gets below a bit a value,
// and gains from what neighbours say about each other.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "serde/encodings/numbers/chooser.h"
#include "serde/encodings/numbers/decoder.h"
#include "serde/encodings/numbers/derived.h"
#include "serde/encodings/numbers/histogram.h"
#include "serde/encodings/numbers/keys.h"
#include "serde/encodings/numbers/map_kernels.h"

namespace colstash::detail::numbers {
namespace {

constexpr std::size_t kMostRadix = 16;
constexpr std::size_t kCodes = 256;
constexpr EncodingSet kForCodes = set_of(Id::bins);
// To look a tuple up, and to decode its code.
constexpr double kNanosecondsPerTuple = 1;

// A tuple is a number of `length` digits in `radix`. The first value is the most significant.
struct Form {
  explicit Form(std::size_t values) : radix(values) {
    for (; tuples * radix <= kCodes; tuples *= radix) {
      ++length;
    }
  }

  std::size_t tuples_in(std::size_t count) const { return (count + length - 1) / length; }

  std::size_t radix;
  std::size_t length = 0;
  std::size_t tuples = 1;
};

using Order = std::array<std::uint8_t, kCodes>;

// The tuple of each code: those listed, and then the others in ascending order.
Order complete_order(std::span<const std::uint8_t> listed) {
  std::array<bool, kCodes> is_listed{};
  Order order{};
  std::size_t size = 0;
  for (const std::uint8_t tuple : listed) {
    is_listed[tuple] = true;
    order[size++] = tuple;
  }
  for (std::size_t tuple = 0; tuple < kCodes && size < kCodes; ++tuple) {
    order[size] = static_cast<std::uint8_t>(tuple);
    size += is_listed[tuple] ? 0 : 1;
  }
  return order;
}

class TuplesDecoder final : public TiledDecoder {
 public:
  TuplesDecoder(ByteReader& payload, Shape shape, const DecodeOptions& options)
      : TiledDecoder(shape),
        base_(read_lane(payload, shape.type.width)),
        form_(read_radix(payload)) {
    const Bytes listed = payload.take(read_count(payload, form_.tuples));
    fill_table(
        complete_order({reinterpret_cast<const std::uint8_t*>(listed.data()), listed.size()}));
    codes_ = open_numbers(payload, kUint8, form_.tuples_in(shape.count), options);
  }

  void read(std::size_t begin, std::size_t count, void* out) override {
    Tile codes;
    Tile digits;
    const std::size_t length = form_.length;
    for_each_tile(count, 1, [&](std::size_t first, std::size_t some) {
      const std::size_t early = (begin + first) % length;
      const std::size_t tuples = form_.tuples_in(early + some);
      codes_->read((begin + first) / length, tuples, codes.data());
      expand({static_cast<const std::uint8_t*>(codes.data()), tuples}, digits.data());
      map_kernels(width()).widen(advance(digits.data(), early, 1), 1, some, {base_, 1},
                                 advance(out, first, width()));
    });
  }

  void gather(Positions positions, void* out) override {
    constexpr std::size_t kTuplesPerPick = 32;
    const auto length = static_cast<std::uint32_t>(form_.length);
    if (!lie_apart(positions, kTuplesPerPick * length)) {
      return TiledDecoder::gather(positions, out);
    }
    for_each_batch(positions, [&](Positions batch, std::size_t first) {
      std::array<std::uint32_t, kPickBatch> tuples;
      std::ranges::transform(batch, tuples.begin(), [=](std::uint32_t at) { return at / length; });
      std::array<std::uint8_t, kPickBatch> codes;
      gather_repeating(*codes_, 1, {tuples.data(), batch.size()}, codes.data());
      for (std::size_t i = 0; i < batch.size(); ++i) {
        const std::uint64_t digits = table_[codes[i]] >> (8 * (batch[i] - tuples[i] * length));
        set_lane(out, first + i, width(), base_ + (digits & 0xFF));
      }
    });
  }

  // The last tuple is filled with zeros, which add nothing.
  void add_to(NumberSum& sum) override {
    // One multiplication adds up a tuple's digits, in the top byte.
    std::array<std::uint8_t, kCodes> sums;
    std::ranges::transform(table_, sums.begin(), [](std::uint64_t digits) {
      return static_cast<std::uint8_t>(digits * 0x0101'0101'0101'0101 >> 56);
    });
    add_repeated(type(), base_, size(), sum);
    Tile tile;
    scan_tiles(*codes_, {kUint8, form_.tuples_in(size())}, [&](const Numbers& codes, std::size_t) {
      map_kernels(1).look_up(sums.data(), codes.values, 1, 0, codes.count, tile.data());
      add_numbers({kUint8, tile.data(), codes.count}, sum);
    });
  }

  std::string describe() const override { return described(kTuples, codes_->describe()); }

 private:
  static std::size_t read_radix(ByteReader& payload) {
    const std::size_t radix = read_count(payload, kMostRadix);
    require_sound(radix >= 2, "tuples of numbers have an impossible radix");
    return radix;
  }

  // Every byte gets an entry, so codes need no check.
  void fill_table(const Order& order) {
    std::array<std::uint64_t, kCodes> digits{};
    for (std::size_t place = form_.length, known = 1; place-- > 0; known *= form_.radix) {
      for (std::size_t tuple = known; tuple < known * form_.radix; ++tuple) {
        digits[tuple] = digits[tuple - known] + (std::uint64_t{1} << (8 * place));
      }
    }
    std::ranges::transform(order, table_.begin(),
                           [&](std::uint8_t tuple) { return digits[tuple]; });
  }

  void expand(std::span<const std::uint8_t> codes, void* out) const {
    const std::uint64_t* table = table_.data();
    const std::size_t length = form_.length;
    auto* next = static_cast<std::byte*>(out);
#pragma GCC unroll 8
    for (const std::uint8_t code : codes) {
      store(next, table[code]);
      next += length;
    }
  }

  std::uint64_t base_;
  Form form_;
  std::array<std::uint64_t, kCodes> table_;  // each code's digits, a byte each
  std::unique_ptr<NumberDecoder> codes_;
};

std::optional<Form> form_of(Extent extent, NumberType type) {
  const std::uint64_t range = spread(extent, type.width);
  return range > 0 && range < kMostRadix ? std::optional(Form(range + 1)) : std::nullopt;
}

// A sample has too few tuples to count, so a value is taken to depend only on the one before.
double estimate(const Sample& sample, const Choice& choice, double ceiling) {
  constexpr double kTypicalHeaders = 56;
  constexpr double kShortfallBits = 0.1;
  const Extent extent = sample.extent();
  const std::optional<Form> form = form_of(extent, sample.type);
  if (!form || choice.depth < 2) {
    return kUnsuited;
  }
  const auto tuples = static_cast<double>(form->tuples_in(sample.population));
  const double overhead = kTypicalHeaders + bytes_worth(tuples * kNanosecondsPerTuple);
  if (overhead + tuples / 8 >= ceiling) {
    return kUnsuited;
  }
  Tile storage;
  const std::size_t count = std::min(sample.count, Tile::kBytes);
  map_kernels(sample.type.width).narrow(sample.values, count, {extent.low, 1}, 1, storage.data());
  const DigitEntropy entropy =
      digit_entropy({static_cast<const std::uint8_t*>(storage.data()), count}, form->radix);
  const double bits = entropy.alone + static_cast<double>(form->length - 1) * entropy.following;
  const double listed = std::min(std::exp2(bits), tuples / 8);
  return overhead + listed + tuples * std::max(bits + kShortfallBits, 1 + bits / 2) / 8;
}

// One multiplication adds up a tuple's digits, since no byte of the product carries.
OwnedLanes tuples_of(const Input& input, std::uint64_t base, Form form, Reservation* scratch) {
  std::uint64_t powers = 0;
  for (std::uint64_t place = 0, power = 1; place < form.length; ++place, power *= form.radix) {
    powers |= power << (8 * (place + 8 - form.length));
  }
  OwnedLanes tuples(kUint8, form.tuples_in(input.count), scratch);
  auto* next = tuples.buffer.data<std::uint8_t>();
  const std::size_t width = input.type.width;
  const std::size_t step = Tile::kBytes / form.length * form.length;
  Tile digits;
  for (std::size_t first = 0; first < input.count; first += step) {
    const std::size_t some = std::min(step, input.count - first);
    map_kernels(width).narrow(advance(input.values, first, width), some, {base, 1}, 1,
                              digits.data());
    store(advance(digits.data(), some, 1), std::uint64_t{0});
    for (std::size_t i = 0; i < some; i += form.length) {
      *next++ = static_cast<std::uint8_t>(
          load<std::uint64_t>(advance(digits.data(), i, 1)) * powers >> 56);
    }
  }
  return tuples;
}

// The commonest tuples, in that order, as far as listing one saves more than its byte.
std::span<const std::uint8_t> worth_listing(std::span<const std::uint8_t> tuples, Form form,
                                            Order& storage) {
  constexpr std::size_t kMostCounted = 8192;
  const std::size_t stride = tuples.size() / kMostCounted | 1;
  std::array<std::uint32_t, kCodes> keys;  // a count above its tuple
  std::iota(keys.begin(), keys.end(), 0);
  float rest = 0;
  for (std::size_t i = 0; i < tuples.size(); i += stride) {
    keys[tuples[i]] += kCodes;
  }
  const std::span all = std::span(keys).first(form.tuples);
  const auto seen_end =
      std::remove_if(all.begin(), all.end(), [](auto key) { return key < kCodes; });
  const std::span seen(all.begin(), seen_end);
  std::ranges::sort(seen, std::greater());
  for (const std::uint32_t key : seen) {
    rest += static_cast<float>(key >> 8);
  }
  // Bits, less a constant, for `count` uses spread evenly over `kinds` tuples.
  const auto bits = [](float count, std::size_t kinds) {
    return count == 0 ? 0 : count * quick_log2(static_cast<float>(kinds) / count);
  };
  const float entry_bits = std::max(2.0F, 8 / static_cast<float>(stride));
  std::size_t best = 0;
  float least = bits(rest, form.tuples);
  float listed_bits = 0;
  for (std::size_t i = 0; i < seen.size(); ++i) {
    storage[i] = static_cast<std::uint8_t>(seen[i]);
    const auto count = static_cast<float>(seen[i] >> 8);
    rest -= count;
    listed_bits += entry_bits + bits(count, 1);
    if (const float total = listed_bits + bits(rest, form.tuples - i - 1); total < least) {
      least = total;
      best = i + 1;
    }
  }
  return std::span(storage).first(best);
}

bool encode(const Input& input, const Choice& choice, Buffer& out) {
  const Extent extent = input.extent();
  const std::optional<Form> form = form_of(extent, input.type);
  if (!form) {
    return false;
  }
  const OwnedLanes tuples = tuples_of(input, extent.low, *form, choice.scratch);
  Order storage;
  const auto listed = worth_listing(tuples.buffer.view<std::uint8_t>(), *form, storage);
  const Order order = complete_order(listed);
  Order places{};
  for (std::size_t code = 0; code < form->tuples; ++code) {
    places[order[code]] = static_cast<std::uint8_t>(code);
  }
  OwnedLanes codes(kUint8, tuples.count(), choice.scratch);
  map_kernels(1).look_up(places.data(), tuples.data(), 1, 0, tuples.count(), codes.data());

  write_lane(out, extent.low, input.type.width);
  write_varint(out, form->radix);
  write_varint(out, listed.size());
  out.append(listed.data(), listed.size());
  write_best({codes.view()}, choice.child(0, kForCodes), out);
  return true;
}

}  // namespace

const Encoding kTuples{Id::tuples, "tuples", is_integer_lane,       0.05,
                       estimate,   encode,   open_as<TuplesDecoder>};

}  // namespace colstash::detail::numbers
