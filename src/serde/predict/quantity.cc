#include "serde/predict/quantity.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "serde/encodings/numbers/chooser.h"
#include "serde/encodings/numbers/tile.h"
#include "serde/schema/types.h"

namespace colstash::detail::predict {
namespace {

using namespace numbers;

double one_part_in(std::int64_t places) {
  double power = 1;
  for (std::int64_t left = std::min<std::int64_t>(std::abs(places), 100); left > 0; --left) {
    power *= 10;
  }
  return places < 0 ? power : 1 / power;
}

// The places that `alp` would choose for a few floats from the middle of the stream.
std::optional<std::size_t> decimal_places(const CoreStream& floats, Reservation* scratch) {
  constexpr std::size_t kPolled = 128;
  const std::size_t count = std::min(kPolled, floats.shape.count);
  Tile polled;
  floats.open({.scratch = scratch})->read((floats.shape.count - count) / 2, count, polled.data());
  Buffer encoded(scratch);
  const auto digits = write_digits({floats.shape.type, polled.data(), count}, scratch, encoded);
  return digits ? std::optional(digits->places) : std::nullopt;
}

}  // namespace

Quantity Quantity::shifted(std::int64_t shift) const {
  Quantity moved = *this;
  moved.operand.base += static_cast<std::uint64_t>(shift);
  moved.origin += static_cast<double>(shift) * unit;
  return moved;
}

double unit_of(const CoreStream& core, const Field& field) {
  return static_cast<double>(core.factor) *
         one_part_in(static_cast<std::int64_t>(core.places) + field.scale);
}

std::optional<CoreStream> write_digits(const Numbers& floats, Reservation* scratch, Buffer& out) {
  Choice choice{.scratch = scratch};
  choice.depth = 1;
  if (!write_as(kAlp, {floats}, choice, out)) {
    return std::nullopt;
  }
  return find_core(out.view(), {floats.type, floats.count}, Reach::quantities);
}

std::optional<Quantity> quantity_of(const Node& node, std::size_t field, Reservation* scratch) {
  std::optional<CoreStream> core = find_core(node, Side::values, Reach::quantities);
  if (!core) {
    return std::nullopt;
  }
  Quantity quantity{.operand = {.stream = {field}}};
  if (is_floating(core->shape.type)) {
    const std::optional<std::size_t> places = decimal_places(*core, scratch);
    if (!places) {
      return std::nullopt;
    }
    core->places = *places;
    quantity.operand.places = static_cast<unsigned>(*places);
  }
  quantity.unit = unit_of(*core, *node.field);
  quantity.origin = static_cast<double>(static_cast<std::int64_t>(core->base)) * quantity.unit /
                    static_cast<double>(core->factor);
  return quantity;
}

}  // namespace colstash::detail::predict
