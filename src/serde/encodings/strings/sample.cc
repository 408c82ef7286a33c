#include "serde/encodings/strings/sample.h"

#include <algorithm>
#include <bit>

namespace colstash::detail::strings {
namespace {

// In a stretch: long values may have more in common with each other than within themselves.
constexpr std::size_t kFewestValues = 8;

}  // namespace

Estimate Sample::packed_lengths(double count) const {
  // A few long values become patches, and do not widen the rest.
  const auto usual_longest = static_cast<std::uint64_t>(4 * text_bytes() / this->count());
  const std::uint64_t longest = std::min<std::uint64_t>(lengths_.longest, usual_longest);
  const auto bits = static_cast<double>(std::bit_width(longest - lengths_.shortest));
  return {kStreamOverhead + count * bits / 8, count * 1.5};
}

std::string_view Sample::stretch(std::size_t bytes) const {
  const std::string_view text = text_of(strings_);
  return text.substr((text.size() - std::min(bytes, text.size())) / 2, bytes);
}

std::size_t Sample::probe_size(double count, double bytes) {
  const double wanted = std::max(bytes / 16, kFewestValues * bytes / count);
  return static_cast<std::size_t>(std::clamp(wanted, 4096.0, 65536.0));
}

const Matches& Sample::near() {
  if (!near_) {
    near_ = near({});
  }
  return *near_;
}

const Matches& Sample::far() {
  if (!far_) {
    far_ = far({});
  }
  return *far_;
}

Matches Sample::near(const Part& part_of) const {
  constexpr std::size_t kMostStretches = 4;
  const std::size_t size = text_size(strings_);
  const std::size_t wanted = std::min(probe_size(count(), text_bytes()), size);
  const std::size_t shortest = std::max<std::size_t>(8192, kFewestValues * size / strings_.count);
  const std::size_t stretches = std::clamp<std::size_t>(wanted / shortest, 1, kMostStretches);
  const std::size_t length = wanted / stretches;
  const std::span<const std::uint32_t> ends(strings_.offsets + 1, strings_.count);
  Buffer text(scratch_);
  text.reserve(wanted);
  for (std::size_t stretch = 0; stretch < stretches; ++stretch) {
    const std::size_t from = size * stretch / stretches + (size / stretches - length) / 2;
    const char* begin = strings_.bytes + from;
    if (!part_of) {
      text.append(begin, length);
      continue;
    }
    auto i = static_cast<std::size_t>(std::ranges::upper_bound(ends, from) - ends.begin());
    for (; strings_.offsets[i] < from + length; ++i) {
      const std::string_view part = part_of(i);
      const char* first = std::clamp(part.data(), begin, begin + length);
      const char* last = std::clamp(part.data() + part.size(), begin, begin + length);
      text.append(first, static_cast<std::size_t>(last - first));
    }
  }
  return Matches::in({text.data<char>(), text.size()}, scratch_);
}

Matches Sample::far(const Part& part_of) const {
  constexpr std::size_t kFragment = 64;
  const std::size_t size = text_size(strings_);
  const std::size_t wanted = std::clamp<std::size_t>(size / 32, 4096, 32768);
  const std::size_t usual = std::clamp<std::size_t>(size / strings_.count, 1, kFragment);
  const std::size_t picks = wanted / usual;
  Buffer fragments(scratch_);
  fragments.reserve(wanted + wanted / 4);
  for (std::size_t pick = 0; pick < picks && fragments.size() < 2 * wanted - kFragment; ++pick) {
    // Where values are few and long, each gives several fragments.
    const std::size_t each = (picks + strings_.count - 1) / strings_.count;
    const std::size_t place = spread(pick, picks, strings_.count * each);
    const std::string_view text = part_of ? part_of(place / each) : strings_[place / each];
    const std::size_t parts = text.size() / kFragment;
    const std::size_t part = parts == 0 ? 0 : (place * 0x9E3779B1 >> 8) % parts;
    const std::string_view fragment = text.substr(part * kFragment, kFragment);
    fragments.append(fragment.data(), fragment.size());
  }
  return Matches::in({fragments.data<char>(), fragments.size()}, scratch_);
}

Estimate Sample::compressed_text(double bytes) {
  return least_text_cost(near(), bytes < kLeastTextForTokens ? near() : far(), {0, bytes, {}});
}

}  // namespace colstash::detail::strings
