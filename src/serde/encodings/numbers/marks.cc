#include "serde/encodings/numbers/marks.h"

#include <algorithm>
#include <array>

#include "serde/encodings/numbers/find_kernels.h"
#include "serde/encodings/numbers/map_kernels.h"

namespace colstash::detail::numbers {
namespace {

constexpr EncodingSet kForGaps = kPackings | set_of(Id::runs, Id::sparse);
// About as many gaps as a search decodes.
constexpr std::size_t kMarksPerStretch = 512;
constexpr std::uint64_t kBeforeFirst = ~std::uint64_t{0};

// The distance of each position from the one before. The first is counted from -1.
OwnedLanes gaps_between(Positions positions, Reservation* scratch) {
  OwnedLanes gaps(kUint32, positions.size(), scratch);
  auto* lanes = gaps.buffer.data<std::uint32_t>();
  lanes[0] = positions[0] + 1;
  map_kernels(sizeof(*lanes)).differences(positions.data(), positions.size(), lanes + 1);
  return gaps;
}

bool ascend_below(Positions positions, std::size_t limit) {
  unsigned disorder = 0;
  for (std::size_t i = 1; i < positions.size(); ++i) {
    disorder |= positions[i] <= positions[i - 1] ? 1U : 0U;
  }
  return disorder == 0 && positions.back() < limit;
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
                                       choice.child(0, kPackings));
  const double values = estimate_derived({lanes_at(sample, marked, choice.scratch).view()}, count,
                                         choice.child(1, allowed_to_values));
  return gaps + values + bytes_worth(count * toll);
}

void write_marks(const Numbers& input, Buffer positions, const Choice& choice,
                 EncodingSet allowed_to_values, Buffer& out) {
  const Positions marked = positions.view<std::uint32_t>();
  write_varint(out, marked.size());
  if (marked.empty()) {
    return;
  }
  OwnedLanes values = lanes_at(input, marked, choice.scratch);
  write_derived_steps(gaps_between(marked, choice.scratch), marked.data(), kBeforeFirst,
                      choice.child(0, kForGaps), out);
  positions.reset();
  write_derived(std::move(values), choice.child(1, allowed_to_values), out);
}

Marks::Marks(ByteReader& reader, Shape shape, const DecodeOptions& options)
    : shape_(shape),
      positions_(nullptr, {kUint32, 0}, options.scratch),
      values_(nullptr, {shape.type, 0}, options.scratch) {
  const Shape gaps{kUint32, read_count(reader, shape.count)};
  if (gaps.count == 0) {
    return;
  }
  auto totals = std::make_unique<RunningTotals>(gaps, kBeforeFirst,
                                                open_derived_steps(reader, gaps, options), options);
  totals_ = totals.get();
  positions_ = {std::move(totals), gaps, options.scratch};
  require_sound(!options.untrusted || ascend_below(positions(), shape.count),
                "positions in a stream of numbers are out of order or range");
  values_ = open_lazily(reader, {shape.type, gaps.count}, options);
}

Positions Marks::positions() {
  return {static_cast<const std::uint32_t*>(positions_.all().values), count()};
}

std::string Marks::describe() const {
  return count() == 0 ? "" : values_.describe() + ", " + positions_.describe();
}

std::size_t Marks::first_from(std::size_t position) {
  if (position == last_sought_) {
    return last_found_;
  }
  const auto [first, end] = positions_.complete() ? std::pair{std::size_t{0}, count()}
                                                  : totals_->stretch_reaching(position);
  const auto* marked = static_cast<const std::uint32_t*>(positions_.need(first, end));
  last_sought_ = position;
  last_found_ = first + count_below({marked + first, end - first}, position);
  return last_found_;
}

Marks::Some Marks::between(std::size_t first, std::size_t end) {
  const auto* marked = static_cast<const std::uint32_t*>(positions_.need(first, end));
  return {{marked + first, end - first},
          advance(values_.need(first, end), first, shape_.type.width)};
}

Marks::Some Marks::covering(std::size_t begin, std::size_t count) {
  prepare_for(begin, count);
  const std::size_t first = first_from(begin);
  const bool complete = positions_.complete() && values_.complete();
  return between(first, complete ? positions_.count()
                                 : std::min(positions_.count(), first_from(begin + count) + 1));
}

Marks::Some Marks::within(PositionRange range) {
  const std::size_t first = first_from(range.begin);
  return between(first, first_from(range.end));
}

void Marks::values_from(Positions wanted, void* out) {
  if (wanted.size() * kMarksPerStretch > count()) {
    positions();
  }
  for_each_batch(wanted, [&](Positions batch, std::size_t first) {
    std::array<std::uint32_t, kPickBatch> indices;
    for (std::size_t i = 0; i < batch.size(); ++i) {
      indices[i] = static_cast<std::uint32_t>(first_from(batch[i]));
    }
    values_.pick({indices.data(), batch.size()}, wanted.size(),
                 advance(out, first, shape_.type.width));
  });
}

void Marks::prepare_for(std::size_t begin, std::size_t count) {
  if (begins_a_scan(begin, count, shape_)) {
    between(0, positions_.count());
  }
}

void Marks::prepare_for_places(std::size_t places) {
  if (places > values_.few()) {
    between(0, count());
  }
}

Buffer Marks::match(const NumberPredicate& predicate) {
  Buffer matches(values_.scratch());
  auto* out = matches.renew<std::uint8_t>(count());
  if (!matches.empty()) {
    values_.match(predicate, out);
  }
  return matches;
}

void Marks::apply(std::size_t begin, std::size_t count, void* out) {
  prepare_for(begin, count);
  const std::size_t first = first_from(begin);
  const Some marks = between(first, first_from(begin + count));
  with_lane(shape_.type.width, [marks, begin, out]<class Lane>(Lane) {
    const auto* lanes = static_cast<const Lane*>(marks.values);
    auto* bytes = static_cast<std::byte*>(out);
    const std::size_t offset = begin;
    for (const std::uint32_t position : marks.positions) {
      store(bytes + (position - offset) * sizeof(Lane), *lanes++);
    }
  });
}

void Marks::apply(Positions wanted, void* out) {
  // A search takes about as long as passing this many marks.
  constexpr std::size_t kMarksPerSearch = 16;
  if (wanted.empty()) {
    return;
  }
  prepare_for_places(wanted.size());
  const std::size_t first = first_from(wanted.front());
  const std::size_t end = first_from(std::size_t{wanted.back()} + 1);
  if (wanted.size() * kMarksPerSearch < end - first) {
    apply_by_search(wanted, out);
    return;
  }
  const Some marks = between(first, end);
  const std::size_t width = shape_.type.width;
  std::size_t slot = 0;
  for (std::size_t i = 0; i < marks.positions.size(); ++i) {
    while (wanted[slot] < marks.positions[i]) {
      ++slot;
    }
    if (wanted[slot] == marks.positions[i]) {
      set_lane(out, slot, width, lane_at(marks.values, i, width));
    }
  }
}

void Marks::apply_by_search(Positions wanted, void* out) {
  const std::size_t width = shape_.type.width;
  for (std::size_t slot = 0; slot < wanted.size(); ++slot) {
    const std::size_t i = first_from(wanted[slot]);
    if (i < count() && lane_at(positions_.need(i, i + 1), i, kUint32.width) == wanted[slot]) {
      set_lane(out, slot, width, lane_at(values_.need(i, i + 1), i, width));
    }
  }
}

}  // namespace colstash::detail::numbers
