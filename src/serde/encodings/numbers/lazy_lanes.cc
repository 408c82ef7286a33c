#include "serde/encodings/numbers/lazy_lanes.h"

#include <algorithm>
#include <array>

#include "serde/encodings/numbers/map_kernels.h"
#include "serde/encodings/numbers/packed_array.h"

namespace colstash::detail::numbers {
namespace {

// Up to so many lanes take little time to decode, and their decoder holds little memory.
constexpr std::size_t kShortStream = 2048;

}  // namespace

LazyLanes::LazyLanes(std::unique_ptr<NumberDecoder> decoder, Shape shape, Reservation* scratch)
    : decoder_(std::move(decoder)),
      count_(shape.count),
      lanes_(shape.type, scratch),
      missing_(frames_in(shape.count)) {}

std::size_t LazyLanes::few() const {
  return frames_in(count_);
}

void LazyLanes::match(const NumberPredicate& predicate, std::uint8_t* out) {
  if (complete() || count_ <= kShortStream) {
    match_numbers(all(), predicate, out);
  } else {
    decoder_->match(predicate, out);
  }
}

void LazyLanes::pick(Positions indices, std::size_t expected, void* out) {
  constexpr std::size_t kLanesPerPick = 64;
  if (complete() || expected * kLanesPerPick > count_) {
    numbers::pick(all().values, lanes_.type.width, indices, out);
  } else {
    gather_repeating(*decoder_, lanes_.type.width, indices, out);
  }
}

void LazyLanes::decode_missing(std::size_t begin, std::size_t end) {
  lanes_.buffer.resize(count_ * lanes_.type.width);
  if (begin == end) {
    return;
  }
  const std::size_t end_frame = frames_in(end);
  if (decoded_.empty() && begin < kFrame && end_frame == missing_) {
    decoder_->read(0, count_, lanes_.data());
    finish();
    return;
  }
  decoded_.resize(frames_in(count_));
  for (std::size_t frame = begin / kFrame; frame < end_frame; ++frame) {
    const std::size_t first = frame;
    while (frame < end_frame && !decoded_[frame]) {
      ++frame;
    }
    if (first != frame) {
      decode_frames(first, frame);
    }
  }
  if (missing_ == 0) {
    finish();
  }
}

void LazyLanes::finish() {
  missing_ = 0;
  if (count_ > kShortStream) {
    description_ = decoder_->describe();
    decoder_.reset();
  }
}

void LazyLanes::decode_frames(std::size_t first, std::size_t end) {
  const std::size_t width = lanes_.type.width;
  const std::size_t begin = first * kFrame;
  const std::size_t count = std::min(count_, end * kFrame) - begin;
  // A decoder may write past its output, where the next frame may already be.
  using Overrun = std::array<std::byte, Buffer::kPadding>;
  std::byte* past = advance(lanes_.data(), begin + count, width);
  const auto kept = load<Overrun>(past);
  decoder_->read(begin, count, advance(lanes_.data(), begin, width));
  store(past, kept);

  std::fill_n(decoded_.begin() + static_cast<std::ptrdiff_t>(first), end - first, true);
  missing_ -= end - first;
}

}  // namespace colstash::detail::numbers
