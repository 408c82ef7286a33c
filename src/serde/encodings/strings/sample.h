// The cheap looks at a stream that estimates are made from.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "serde/encodings/strings/encoding.h"
#include "serde/encodings/strings/string_list.h"

namespace colstash::detail::strings {

/// The `index`th of `picks` ascending positions below `count`: one from each equal part, at an
/// irregular place so that periodic data is not misjudged. `picks` is at most `count`.
inline std::size_t spread(std::size_t index, std::size_t picks, std::size_t count) {
  const std::size_t begin = index * count / picks;
  const std::size_t end = (index + 1) * count / picks;
  std::uint64_t noise = (index + 1) * 0x9E3779B97F4A7C15;
  noise = ((noise ^ noise >> 29) * 0xBF58476D1CE4E5B9) >> 32;
  return begin + (noise * (end - begin) >> 32);
}

/// Measures what several encodings ask about, once.
class Sample {
 public:
  Sample(const Strings& strings, Reservation* scratch)
      : strings_(strings), scratch_(scratch), lengths_(length_range(strings)) {}

  const Strings& strings() const { return strings_; }
  Reservation* scratch() const { return scratch_; }
  double count() const { return static_cast<double>(strings_.count); }
  double text_bytes() const { return static_cast<double>(text_size(strings_)); }
  LengthRange lengths() const { return lengths_; }

  /// A stream of `count` lengths like these.
  Estimate packed_lengths(double count) const;
  /// Up to `bytes` from the middle of the text.
  std::string_view stretch(std::size_t bytes) const;

  /// What LZ4 leaves of a stretch of the text.
  double lz4_ratio();
  /// `bytes` of text like this, under LZ4.
  Estimate lz4_text(double bytes);
  /// The same under a symbol table, with LZ4 over its codes where that helps. Measuring would need
  /// training, but most kinds of text come out about a quarter smaller than under LZ4.
  Estimate symbol_text(double bytes);
  /// The same in whichever encoding suits it.
  Estimate compressed_text(double bytes);
  /// None unless `estimate` is clearly better than
  /// compressing the values as they are.
  std::optional<Estimate> if_worth_a_level(Estimate estimate);

 private:
  const Strings& strings_;
  Reservation* scratch_;
  LengthRange lengths_;
  std::optional<double> lz4_ratio_;
};

/// A symbol table does not pay for itself, or for its training, on less.
inline constexpr double kLeastTextForSymbols = 4096;

/// What an inner stream takes before its first value.
inline constexpr double kStreamOverhead = 24;

}  // namespace colstash::detail::strings
