#include "serde/encodings/numbers/marks.h"

#include <algorithm>

#include "serde/encodings/numbers/map_kernels.h"
#include "serde/encodings/numbers/reduce_kernels.h"

namespace colstash::detail::numbers {
namespace {

constexpr EncodingSet kForGaps = set_of(Id::patched, Id::runs, Id::sparse);

// The distance of each position from the one before. The first is counted from -1.
OwnedLanes gaps_between(Positions positions, Reservation* scratch) {
  OwnedLanes gaps(kUint32, positions.size(), scratch);
  auto* lanes = gaps.buffer.data<std::uint32_t>();
  lanes[0] = positions[0] + 1;
  map_kernels(sizeof(*lanes)).differences(positions.data(), positions.size(), lanes + 1);
  return gaps;
}

}  // namespace

double estimate_marks(const Sample& sample, const Buffer& positions, double toll,
                      const Choice& choice, EncodingSet allowed_to_values) {
  const Positions marked = positions.view<std::uint32_t>();
  if (marked.empty()) {
    return 1;
  }
  const double count = sample.extrapolate(static_cast<double>(marked.size()));
  const double gaps = estimate_derived({gaps_between(marked, choice.scratch).view()}, count,
                                       choice.child(0, set_of(Id::patched)));
  const double values = estimate_derived({lanes_at(sample, marked, choice.scratch).view()}, count,
                                         choice.child(1, allowed_to_values));
  return gaps + values + count * toll / 8;
}

void write_marks(const Numbers& input, Buffer positions, const Choice& choice,
                 EncodingSet allowed_to_values, Buffer& out) {
  const Positions marked = positions.view<std::uint32_t>();
  write_varint(out, marked.size());
  if (marked.empty()) {
    return;
  }
  OwnedLanes values = lanes_at(input, marked, choice.scratch);
  OwnedLanes gaps = gaps_between(marked, choice.scratch);
  positions.reset();
  write_derived(std::move(gaps), choice.child(0, kForGaps), out);
  write_derived(std::move(values), choice.child(1, allowed_to_values), out);
}

Marks::Marks(ByteReader& reader, Shape shape, const DecodeOptions& options)
    : positions_(kUint32, options.scratch), values_(shape.type, options.scratch) {
  const std::size_t count = read_count(reader, shape.count);
  if (count == 0) {
    return;
  }
  std::string gaps_description;
  positions_ = read_derived(reader, {kUint32, count}, options, &gaps_description);
  auto* lanes = positions_.buffer.data<std::uint32_t>();
  const ReduceKernels& kernels = reduce_kernels(sizeof(*lanes));
  if (options.untrusted) {
    require_sound(
        kernels.count_equal(lanes, count, 0) == 0 && kernels.sum(lanes, count, 0) <= shape.count,
        "positions in a stream of numbers are out of order or range");
  }
  map_kernels(sizeof(*lanes)).accumulate(lanes, count, ~std::uint64_t{0});

  values_ = read_derived(reader, {shape.type, count}, options, &description_);
  description_ += ", " + gaps_description;
}

std::size_t Marks::first_from(std::size_t position) const {
  const Positions marked = positions();
  return static_cast<std::size_t>(std::ranges::lower_bound(marked, position) - marked.begin());
}

Buffer Marks::match(const NumberPredicate& predicate) const {
  Buffer matches(values_.buffer.reservation());
  auto* out = matches.renew<std::uint8_t>(values_.count());
  if (!matches.empty()) {
    match_numbers(values(), predicate, out);
  }
  return matches;
}

void Marks::apply(std::size_t begin, std::size_t count, void* out) const {
  const std::uint32_t* marked = positions().data();
  const std::size_t end = first_from(begin + count);
  with_lane(values_.type.width, [&]<class Lane>(Lane) {
    const Lane* lanes = values_.buffer.data<Lane>();
    auto* bytes = static_cast<std::byte*>(out);
    for (std::size_t i = first_from(begin); i < end; ++i) {
      store(bytes + (marked[i] - begin) * sizeof(Lane), lanes[i]);
    }
  });
}

void Marks::apply(Positions wanted, void* out) const {
  if (wanted.empty()) {
    return;
  }
  const Positions marked = positions();
  const std::size_t width = values_.type.width;
  std::size_t slot = 0;
  for (std::size_t i = first_from(wanted[0]); i < marked.size() && marked[i] <= wanted.back();
       ++i) {
    while (wanted[slot] < marked[i]) {
      ++slot;
    }
    if (wanted[slot] == marked[i]) {
      set_lane(out, slot, width, lane_at(values_.data(), i, width));
    }
  }
}

}  // namespace colstash::detail::numbers
