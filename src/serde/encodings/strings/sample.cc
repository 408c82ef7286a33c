#include "serde/encodings/strings/sample.h"

#include <algorithm>
#include <bit>

namespace colstash::detail::strings {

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
  // Long values may have more in common with each other than within themselves.
  constexpr double kFewestValues = 8;
  const double wanted = std::max(std::min(bytes / 16, 32768.0), kFewestValues * bytes / count);
  return static_cast<std::size_t>(std::clamp(wanted, 4096.0, 65536.0));
}

const Matches& Sample::near() {
  if (!near_) {
    near_ = Matches::in(stretch(probe_size(count(), text_bytes())), scratch_);
  }
  return *near_;
}

const Matches& Sample::far() {
  if (!far_) {
    far_ = far([this](std::size_t i) { return strings_[i]; });
  }
  return *far_;
}

Matches Sample::far(const std::function<std::string_view(std::size_t)>& value) const {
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
    const std::string_view text = value(place / each);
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
