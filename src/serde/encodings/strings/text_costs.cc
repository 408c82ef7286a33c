#include "serde/encodings/strings/text_costs.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "serde/encodings/strings/lz4_block.h"
#include "serde/encodings/strings/lz_frames.h"

namespace colstash::detail::strings {
namespace {

// A length of an LZ4 sequence: four bits, and further bytes if those are full.
std::size_t read_length(std::size_t bits, const std::uint8_t*& next) {
  constexpr std::size_t kFullBits = 15;
  constexpr std::size_t kFullByte = 255;
  std::size_t length = bits;
  for (bool more = bits == kFullBits; more; ++next) {
    length += *next;
    more = *next == kFullByte;
  }
  return length;
}

}  // namespace

double entropy_bytes(const std::array<std::uint32_t, 256>& counts) {
  double total = 0;
  double bits = 0;
  for (const std::uint32_t count : counts) {
    total += count;
    bits -= count < 2 ? 0 : count * std::log2(count);
  }
  return total == 0 ? 0 : (bits + total * std::log2(total)) / 8;
}

double Matches::doublings(double bytes, std::size_t most) const {
  // Text with almost no matches is noise, however much of it there is.
  constexpr double kFewMatches = 0.04;
  const double growth = std::min(bytes, static_cast<double>(most)) / std::max(seen, 1.0);
  return std::log2(std::max(growth, 1.0)) * std::min(matches / kFewMatches, 1.0);
}

Matches Matches::in(std::string_view stretch, Reservation* scratch) {
  if (stretch.empty()) {
    return {};
  }
  Buffer block(scratch);
  append_lz4_block(stretch, block);
  std::array<std::uint32_t, 256> counts{};
  std::size_t literals = 0;
  std::size_t matches = 0;
  const auto* next = block.data<std::uint8_t>();
  for (const std::uint8_t* end = next + block.size();; ++matches) {
    const std::size_t lengths = *next++;
    const std::size_t run = read_length(lengths >> 4, next);
    std::for_each_n(next, run, [&](std::uint8_t byte) { ++counts[byte]; });
    literals += run;
    next += run;
    if (next == end) {
      break;
    }
    next += sizeof(std::uint16_t);
    read_length(lengths & 15, next);
  }
  const auto seen = static_cast<double>(stretch.size());
  return {.seen = seen,
          .lz4_bytes = static_cast<double>(block.size()) / seen,
          .literals = static_cast<double>(literals) / seen,
          .literal_bytes = entropy_bytes(counts) / seen,
          .matches = static_cast<double>(matches) / seen};
}

// The factors below are fitted by least squares to prose, names, addresses, logs, JSON and source
// code, from 8 KB to 4 MB. Sizes are then right to about a tenth.

Estimate matching_cost(Id id, const Matches& near, const TextSize& size) {
  if (id == Id::lz4) {
    const double bytes =
        near.lz4_bytes - 0.05 * near.literals * near.doublings(size.bytes, 64 << 10);
    return size.lengths + Estimate{kStreamOverhead + size.bytes * bytes,
                                   300 + size.bytes * (0.2 + 2.3 * near.matches)};
  }
  // Longer text turns some literals into matches, though few places far back are remembered.
  const std::size_t piece = id == Id::lz ? lz_piece_for(size.count, size.bytes) : kLzPiece;
  const double literals =
      near.literal_bytes * (1.3 - 0.053 * near.doublings(size.bytes, piece / 4));
  const double bytes = std::min(literals, near.literals) + 1.6 * near.matches;
  const Estimate text{2 * kStreamOverhead + size.bytes * bytes,
                      10000 + size.bytes * (0.12 + 5.8 * near.matches + 1.3 * near.literal_bytes)};
  if (id == Id::lz) {
    return text + size.lengths;
  }
  // A separator mostly joins a match, and otherwise tells what a length would.
  return text + Estimate{3 * kStreamOverhead + 0.25 * size.lengths.bytes + size.count / 16,
                         3.5 * size.count + 0.04 * size.bytes};
}

Estimate tokens_cost(const Matches& far, const TextSize& size) {
  // The table is a larger share of a smaller text, and makes up less for being small.
  const double table = 10 * std::sqrt(size.bytes);
  const double literals = far.literal_bytes * (1.57 - 0.115 * far.doublings(size.bytes, 256 << 10));
  const double bytes =
      table + size.bytes * (0.033 + literals + 0.88 * far.matches) + 0.77 * size.lengths.bytes;
  return {bytes, 15000 + 1.25 * bytes + 0.12 * size.bytes + size.count};
}

Estimate least_text_cost(const Matches& near, const Matches& far, const TextSize& size) {
  const Estimate plain = size.lengths + Estimate{size.bytes};
  return std::ranges::min(
      {plain, matching_cost(Id::lz4, near, size), matching_cost(Id::lz, near, size),
       matching_cost(Id::lz_lines, near, size),
       size.bytes < kLeastTextForTokens ? plain : tokens_cost(far, size)},
      {}, &Estimate::cost);
}

}  // namespace colstash::detail::strings
