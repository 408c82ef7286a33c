// What text would cost under each compressor, judged from one quick pass of LZ4 over a part of it.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "serde/encodings/strings/encoding.h"

namespace colstash::detail::strings {

/// What an inner stream takes before its first value.
inline constexpr double kStreamOverhead = 24;

/// The least that values take, if each of 256 occurs this often.
double entropy_bytes(const std::array<std::uint32_t, 256>& counts);

/// How a stretch of text falls into matches of earlier text, and literals between them.
struct Matches {
  /// `stretch` is at most 64 KiB.
  static Matches in(std::string_view stretch, Reservation* scratch);

  /// From the stretch to `bytes` of text, of which a compressor sees `most` at a time.
  double doublings(double bytes, std::size_t most) const;

  double seen = 0;  ///< The size of the stretch.
  // For each byte of it:
  double lz4_bytes = 1;
  double literals = 1;
  double literal_bytes = 1;  ///< The literals' entropy.
  double matches = 0;
};

/// Strings that are yet to be written.
struct TextSize {
  double count;
  double bytes;
  Estimate lengths;  ///< As a stream of numbers.
};

/// On less, a table of tokens takes more than it saves over copies.
inline constexpr double kLeastTextForTokens = 16384;

/// `id` is that of lz4, lz or lz_lines, which find what is `near`: in one stretch of the text.
Estimate matching_cost(Id id, const Matches& near, const TextSize& size);

/// Tokens find only what recurs `far` apart: in fragments from all over the text.
Estimate tokens_cost(const Matches& far, const TextSize& size);

/// The least of those costs, and of leaving the text as it is. `far` is ignored if the text is too
/// little for tokens.
Estimate least_text_cost(const Matches& near, const Matches& far, const TextSize& size);

}  // namespace colstash::detail::strings
