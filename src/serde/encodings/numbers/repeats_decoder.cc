// Any value may depend on all before it. A few values are traced back through their copies to the
// literals. For more, or once tracing has taken too long, the whole stream is expanded and kept.
#include "serde/encodings/numbers/repeats_decoder.h"

#include <algorithm>
#include <cstring>
#include <optional>

#include "serde/encodings/numbers/decoder.h"
#include "serde/encodings/numbers/lazy_lanes.h"

namespace colstash::detail::numbers {
namespace {

constexpr const char* kProblem = "a copy in a stream of numbers reaches outside it";
// Tracing is counted in hops, each a search for a copy. Reading literals takes as long as two.
constexpr std::ptrdiff_t kHopsPerRead = 2;
constexpr int kLongestChain = 256;

// A copy may overlap its source. Each step doubles what there is to copy from.
void copy_earlier(std::byte* out, std::size_t distance, std::size_t size) {
  const std::byte* source = out - distance;
  for (std::size_t done = 0; done < size;) {
    const std::size_t step = std::min(size - done, distance + done);
    std::memcpy(out + done, source, step);
    done += step;
  }
}

const std::uint32_t* all_of(LazyLanes& field) {
  return static_cast<const std::uint32_t*>(field.all().values);
}

// The stream as it is stored.
class Copies {
 public:
  Copies(ByteReader& payload, Shape shape, std::size_t count, std::size_t literal_count,
         const DecodeOptions& options)
      : shape_(shape),
        befores_(open_lazily(payload, {kUint32, count}, options)),
        lengths_(open_lazily(payload, {kUint32, count}, options)),
        distances_(open_lazily(payload, {kUint32, count}, options)),
        literals_(open_lazily(payload, {shape.type, literal_count}, options)),
        index_(options.scratch),
        // About half of the time that expanding takes.
        hops_left_(static_cast<std::ptrdiff_t>(count / 4 + literal_count / 128 +
                                               shape.count * shape.type.width / 1024)) {}

  std::string describe() const { return literals_.describe(); }

  /// Checks every copy.
  OwnedLanes expand();

  bool can_trace(std::size_t places) const {
    return static_cast<std::ptrdiff_t>(places) * (kHopsPerRead + 2) <= hops_left_;
  }
  /// Reads sound copies, or gives up and returns false.
  bool trace(std::size_t begin, std::size_t count, std::byte* out, int chain = 0);

 private:
  // Where a copy ends, and how many literals come before it.
  struct Place {
    std::uint32_t end;
    std::uint32_t literals;
  };

  std::span<const Place> index();
  bool trace_copy(std::size_t start, std::size_t distance, std::size_t skipped, std::size_t count,
                  std::byte* out, int chain);

  Shape shape_;
  LazyLanes befores_;
  LazyLanes lengths_;
  LazyLanes distances_;
  LazyLanes literals_;
  Buffer index_;
  std::ptrdiff_t hops_left_;
};

OwnedLanes Copies::expand() {
  const std::size_t width = shape_.type.width;
  const std::size_t size = shape_.count;
  const std::uint32_t* befores = all_of(befores_);
  const std::uint32_t* lengths = all_of(lengths_);
  const std::uint32_t* distances = all_of(distances_);
  ByteReader unused(
      {static_cast<const std::byte*>(literals_.all().values), literals_.count() * width});

  OwnedLanes values(shape_.type, size, index_.reservation());
  void* out = values.data();
  std::size_t done = 0;
  const auto take_literals = [&](std::size_t some) {
    std::memcpy(advance(out, done, width), unused.take(some * width).data(), some * width);
    done += some;
  };
  for (std::size_t i = 0, count = lengths_.count(); i < count; ++i) {
    const std::size_t before = befores[i];
    const std::size_t length = lengths[i];
    const std::size_t distance = distances[i];
    require_sound(before + length <= size - done && distance != 0 && distance <= done + before,
                  kProblem);
    take_literals(before);
    copy_earlier(advance(out, done, width), distance * width, length * width);
    done += length;
  }
  take_literals(size - done);
  return values;
}

// An empty copy at the end stands after the last literals.
std::span<const Copies::Place> Copies::index() {
  if (index_.empty()) {
    const std::uint32_t* befores = all_of(befores_);
    const std::uint32_t* lengths = all_of(lengths_);
    const std::size_t count = lengths_.count();
    auto* places = index_.renew<Place>(count + 1);
    Place place{0, 0};
    for (std::size_t i = 0; i < count; ++i) {
      place = {place.end + befores[i] + lengths[i], place.literals + befores[i]};
      places[i] = place;
    }
    const auto size = static_cast<std::uint32_t>(shape_.count);
    places[count] = {size, place.literals + size - place.end};
  }
  return index_.view<Place>();
}

bool Copies::trace(std::size_t begin, std::size_t count, std::byte* out, int chain) {
  const std::size_t width = shape_.type.width;
  const std::span<const Place> places = index();
  const std::uint32_t* lengths = all_of(lengths_);
  const std::size_t end = begin + count;
  auto copy = static_cast<std::size_t>(std::ranges::upper_bound(places, begin, {}, &Place::end) -
                                       places.begin());
  for (std::size_t next = begin; next < end; ++copy) {
    if (--hops_left_ < 0 || chain > kLongestChain) {
      return false;
    }
    const Place place = places[copy];
    const std::size_t start = place.end - (copy < lengths_.count() ? lengths[copy] : 0);
    if (next < start) {
      const std::size_t some = std::min(start, end) - next;
      const std::size_t first = place.literals - (start - next);
      std::memcpy(advance(out, next - begin, width),
                  advance(literals_.need(first, first + some), first, width), some * width);
      hops_left_ -= kHopsPerRead;
      next += some;
    }
    if (const std::size_t some = std::min<std::size_t>(place.end, end) - next; some != 0) {
      const std::size_t distance = lane_at(distances_.need(copy, copy + 1), copy, kUint32.width);
      if (!trace_copy(start, distance, next - start, some, advance(out, next - begin, width),
                      chain + 1)) {
        return false;
      }
      next += some;
    }
  }
  return true;
}

// A copy goes round and round the `distance` values before its `start`.
bool Copies::trace_copy(std::size_t start, std::size_t distance, std::size_t skipped,
                        std::size_t count, std::byte* out, int chain) {
  const std::size_t width = shape_.type.width;
  const std::size_t phase = skipped % distance;
  const std::size_t round = std::min(count, distance);
  const std::size_t head = std::min(round, distance - phase);
  if (!trace(start - distance + phase, head, out, chain) ||
      (head < round && !trace(start - distance, round - head, advance(out, head, width), chain))) {
    return false;
  }
  if (round < count) {
    copy_earlier(advance(out, round, width), distance * width, (count - round) * width);
  }
  return true;
}

class RepeatsDecoder final : public NumberDecoder {
 public:
  RepeatsDecoder(Shape shape, Copies copies, const DecodeOptions& options)
      : shape_(shape), copies_(std::move(copies)), values_(shape.type, options.scratch) {
    if (options.untrusted) {
      expanded();
    }
  }

  void read(std::size_t begin, std::size_t count, void* out) override {
    if (!copies_ || begins_a_scan(begin, count, shape_) ||
        !copies_->trace(begin, count, static_cast<std::byte*>(out))) {
      expanded().read(begin, count, out);
    }
  }
  void gather(Positions positions, void* out) override {
    bool traced = copies_ && copies_->can_trace(positions.size());
    for (std::size_t i = 0; traced && i < positions.size(); ++i) {
      traced = copies_->trace(positions[i], 1, advance(out, i, shape_.type.width));
    }
    if (!traced) {
      expanded().gather(positions, out);
    }
  }
  void match(const NumberPredicate& predicate, std::uint8_t* out) override {
    expanded().match(predicate, out);
  }
  void add_to(NumberSum& sum) override { expanded().add_to(sum); }

  void sum_ranges(PositionRanges ranges, std::uint64_t* sums) override {
    sum_decoded(*this, shape_.type.width, ranges, sums);
  }
  std::string describe() const override {
    return described(kRepeats, copies_ ? copies_->describe() : description_);
  }

 private:
  PlainDecoder expanded() {
    if (copies_) {
      values_ = copies_->expand();
      description_ = copies_->describe();
      copies_.reset();
    }
    return PlainDecoder({shape_.type, values_.data(), shape_.count});
  }

  Shape shape_;
  std::optional<Copies> copies_;  // until they are expanded into the next two
  OwnedLanes values_;
  std::string description_;
};

}  // namespace

std::unique_ptr<NumberDecoder> open_repeats(ByteReader& payload, Shape shape,
                                            const DecodeOptions& options) {
  const std::size_t count = read_count(payload, shape.count / 2);
  const std::size_t literal_count = read_count(payload, shape.count);
  require_sound(count != 0 && literal_count != 0, kProblem);
  return std::make_unique<RepeatsDecoder>(
      shape, Copies(payload, shape, count, literal_count, options), options);
}

}  // namespace colstash::detail::numbers
