#include "serde/encodings/numbers/keys.h"

#include <algorithm>

#include "serde/encodings/numbers/matcher.h"
#include "serde/encodings/numbers/reduce_kernels.h"

namespace colstash::detail {
namespace numbers {
namespace {

Int256 wide_at(const Numbers& numbers, std::size_t index) {
  return Int256::load(advance(numbers.values, index, numbers.type.width), numbers.type.width, true);
}

void add_integer(const Int256& value, NumberSum& sum) {
  const bool was_negative = sum.integer.negative();
  sum.integer = sum.integer + value;
  if (was_negative == value.negative() && was_negative != sum.integer.negative()) {
    sum.wraps += was_negative ? -1 : 1;
  }
}

}  // namespace

Int256 key_of(std::uint64_t lane, NumberType type) {
  return Int256::load(&lane, type.width, order_flip(type) != 0);
}

Int256 to_int256(LaneSum sum) {
  return Int256::load(&sum, sizeof(sum), false);
}

void add_repeated(NumberType type, const void* value, std::size_t times, NumberSum& sum) {
  if (times == 0) {
    return;
  }
  if (is_floating(type)) {
    sum.floating += reduce_kernels(type.width).float_sum(value, 1) * static_cast<double>(times);
    return;
  }
  const Int256 key = Int256::load(value, type.width, type.kind == NumberType::Kind::signed_integer);
  if (Int256 product = key; product.checked_multiply(times)) {
    add_integer(product, sum);
    return;
  }
  for (std::size_t i = 0; i < times; ++i) {
    add_integer(key, sum);
  }
}

}  // namespace numbers

KeyRange key_range(const Numbers& input) {
  using namespace numbers;
  if (!fits_lane(input.type)) {
    KeyRange range{wide_at(input, 0), wide_at(input, 0)};
    for (std::size_t i = 1; i < input.count; ++i) {
      const Int256 key = wide_at(input, i);
      range.low = std::min(range.low, key);
      range.high = std::max(range.high, key);
    }
    return range;
  }
  const Extent extent =
      is_floating(input.type)
          ? reduce_kernels(input.type.width).float_extent(input.values, input.count)
          : extent_of(input);
  return {key_of(extent.low, input.type), key_of(extent.high, input.type)};
}

void match_numbers(const Numbers& input, const NumberPredicate& predicate, std::uint8_t* out) {
  numbers::Matcher(input.type, predicate).match(input.values, input.count, out);
}

void add_numbers(const Numbers& input, NumberSum& sum) {
  using namespace numbers;
  if (!fits_lane(input.type)) {
    for (std::size_t i = 0; i < input.count; ++i) {
      add_integer(wide_at(input, i), sum);
    }
    return;
  }
  const ReduceKernels& kernels = reduce_kernels(input.type.width);
  if (is_floating(input.type)) {
    sum.floating += kernels.float_sum(input.values, input.count);
    return;
  }
  const std::uint64_t flip = order_flip(input.type);
  const LaneSum flipped = kernels.sum(input.values, input.count, flip);
  const LaneSum total = flipped - LaneSum{flip} * input.count;
  add_integer(Int256::load(&total, sizeof(total), true), sum);
}

}  // namespace colstash::detail
