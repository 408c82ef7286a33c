#include "serde/encodings/numbers/derived.h"

#include <cmath>
#include <numeric>
#include <optional>

#include "serde/encodings/numbers/chooser.h"
#include "serde/encodings/numbers/decoder.h"
#include "serde/encodings/numbers/keys.h"
#include "serde/encodings/numbers/map_kernels.h"

namespace colstash::detail::numbers {
namespace {

class ScaledDecoder final : public MappedDecoder {
 public:
  ScaledDecoder(Shape shape, Line line, NumberType inner_type, std::unique_ptr<NumberDecoder> inner)
      : MappedDecoder(shape, std::move(inner)), line_(line), inner_type_(inner_type) {}

  void match(const NumberPredicate& predicate, std::uint8_t* out) override {
    const Int256 base = key_of(line_.base, type());
    NumberPredicate quotients;
    for (const KeyRange& range : predicate) {
      KeyRange scaled{range.low - base + (line_.factor - 1), range.high - base};
      scaled.low.floor_divide(line_.factor);
      scaled.high.floor_divide(line_.factor);
      quotients.push_back(scaled);
    }
    inner().match(clamp(quotients, inner_type_), out);
  }
  void add_to(NumberSum& sum) override {
    NumberSum quotients;
    inner().add_to(quotients);
    add_repeated(type(), line_.base, size(), sum);
    add_integer(quotients.integer * line_.factor, sum);
  }
  std::string describe() const override {
    return line_.factor == 1 ? inner().describe() : described(kDivisor, inner().describe());
  }

  Narrowed narrowed() const { return {&inner(), inner_type_.width, line_}; }

 private:
  void map(const void* inner_values, std::size_t count, void* out) const override {
    map_kernels(width()).widen(inner_values, inner_type_.width, count, line_, out);
  }

  Line line_;
  NumberType inner_type_;
};

Choice undivided(Choice choice) {
  choice.allowed &= ~set_of(Id::divisor);
  return choice;
}

// The input as it will be stored.
class Reduced {
 public:
  Reduced(const Input& input, Reservation* scratch) : stored_(input) {
    if (is_floating(input.type)) {
      return;
    }
    const Extent extent = input.extent();
    stored_.known_extent = extent;
    line_ = {extent.low, common_divisor(input, extent)};
    const std::uint64_t highest = spread(extent, width_) / line_.factor;
    if (line_.factor != 1 || width_for(highest) < width_) {
      lanes_.emplace(unsigned_type(width_for(highest)), input.count, scratch);
      map_kernels(width_).narrow(input.values, input.count, line_, lanes_->type.width,
                                 lanes_->data());
      stored_ = {lanes_->view(), Extent{0, highest}};
    }
  }

  const Input& stored() const { return stored_; }
  bool divided() const { return line_.factor != 1; }
  bool borrows_input() const { return !lanes_; }

  void write(const Choice& choice, Buffer& out) const {
    write_varint(out, lanes_ ? lanes_->type.width : kUnchanged);
    if (lanes_) {
      write_lane(out, line_.base, width_);
      write_varint(out, line_.factor);
    }
    write_best(stored_, undivided(choice), out);
  }

 private:
  Input stored_;
  std::size_t width_ = stored_.type.width;  // of the input
  Line line_{0, 1};
  std::optional<OwnedLanes> lanes_;
};

// The first lane from `begin` whose distance from `base` is not a multiple of `divisor`.
template <class Lane>
std::size_t find_indivisible(const Numbers& integers, std::size_t begin, std::uint64_t base,
                             std::uint64_t divisor) {
  const int twos = std::countr_zero(divisor);
  const std::uint64_t inverse = inverse_of(divisor >> twos);
  const std::uint64_t largest_quotient = ~std::uint64_t{0} / divisor;
  for (; begin < integers.count; ++begin) {
    const auto lane = load<Lane>(advance(integers.values, begin, sizeof(Lane)));
    if (std::rotr(static_cast<Lane>(lane - base) * inverse, twos) > largest_quotient) {
      break;
    }
  }
  return begin;
}

}  // namespace

OwnedLanes lanes_at(const Numbers& numbers, Positions positions, Reservation* scratch) {
  OwnedLanes lanes(numbers.type, positions.size(), scratch);
  pick(numbers.values, numbers.type.width, positions, lanes.data());
  return lanes;
}

std::uint64_t common_divisor(const Numbers& integers, Extent extent) {
  const std::size_t width = integers.type.width;
  std::uint64_t divisor = spread(extent, width);
  for (std::size_t next = 0; divisor > 1;) {
    next = with_lane(width, [&]<class Lane>(Lane) {
      return find_indivisible<Lane>(integers, next, extent.low, divisor);
    });
    if (next == integers.count) {
      return divisor;
    }
    divisor = std::gcd(divisor, spread({extent.low, lane_at(integers.values, next, width)}, width));
  }
  return 1;
}

double estimate_derived(const Input& sample, double population, const Choice& choice) {
  constexpr double kTypicalHeader = 8;
  const Reduced reduced(sample, choice.scratch);
  const auto count = std::max(sample.count, static_cast<std::size_t>(std::lround(population)));
  return kTypicalHeader + estimate_best({reduced.stored(), count}, undivided(choice));
}

bool write_divided(const Input& integers, const Choice& choice, Buffer& out) {
  const Reduced reduced(integers, choice.scratch);
  if (reduced.divided()) {
    reduced.write(choice, out);
  }
  return reduced.divided();
}

void write_derived(OwnedLanes lanes, const Choice& choice, Buffer& out,
                   std::optional<Extent> known_extent) {
  const Reduced reduced({lanes.view(), known_extent}, choice.scratch);
  if (!reduced.borrows_input()) {
    lanes.buffer.reset();
  }
  reduced.write(choice, out);
}

std::unique_ptr<NumberDecoder> open_derived(ByteReader& reader, Shape shape,
                                            const DecodeOptions& options) {
  const std::size_t width = read_count(reader, shape.type.width);
  if (width == kUnchanged) {
    return open_numbers(reader, shape.type, shape.count, options);
  }
  const std::uint64_t base = read_lane(reader, shape.type.width);
  const std::uint64_t factor = reader.varint();
  require_sound(std::has_single_bit(width) && factor != 0 && !is_floating(shape.type),
                "a stream of numbers has an impossible scale");
  const NumberType inner_type = unsigned_type(width);
  return std::make_unique<ScaledDecoder>(shape, Line{base, factor}, inner_type,
                                         open_numbers(reader, inner_type, shape.count, options));
}

std::optional<Narrowed> narrowed_in(const NumberDecoder& derived) {
  const auto* scaled = dynamic_cast<const ScaledDecoder*>(&derived);
  return scaled != nullptr ? std::optional(scaled->narrowed()) : std::nullopt;
}

}  // namespace colstash::detail::numbers
