#include "serde/encodings/strings/sample.h"

#include <algorithm>
#include <bit>

#include "serde/encodings/strings/lz4_block.h"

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

double Sample::lz4_ratio() {
  constexpr std::size_t kFewestBytes = 4096;
  constexpr std::size_t kMostBytes = 32768;
  if (!lz4_ratio_) {
    const std::string_view text =
        stretch(std::clamp(text_size(strings_) / 16, kFewestBytes, kMostBytes));
    Buffer block(scratch_);
    append_lz4_block(text, block);
    lz4_ratio_ = static_cast<double>(block.size()) / static_cast<double>(text.size() + 1);
  }
  return *lz4_ratio_;
}

Estimate Sample::lz4_text(double bytes) {
  // Its time goes with the number of matches, and so with the bytes that it stores.
  const double stored = bytes * lz4_ratio();
  return {kStreamOverhead + stored, stored * 1.6};
}

Estimate Sample::symbol_text(double bytes) {
  constexpr double kTableBytes = 768;
  const double stored = bytes * lz4_ratio() * 0.75;
  return {kTableBytes + stored, bytes * 0.6};
}

Estimate Sample::compressed_text(double bytes) {
  if (bytes < kLeastTextForSymbols) {
    return {bytes * 0.75};
  }
  return std::min({lz4_text(bytes), symbol_text(bytes)},
                  [](Estimate left, Estimate right) { return left.cost() < right.cost(); });
}

std::optional<Estimate> Sample::if_worth_a_level(Estimate estimate) {
  constexpr double kMargin = 0.9;
  const Estimate direct = packed_lengths(count()) + compressed_text(text_bytes());
  return estimate.cost() < direct.cost() * kMargin ? std::optional(estimate) : std::nullopt;
}

}  // namespace colstash::detail::strings
