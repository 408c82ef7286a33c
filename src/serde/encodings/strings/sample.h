// The cheap looks at a stream that estimates are made from.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>

#include "serde/encodings/strings/encoding.h"
#include "serde/encodings/strings/string_list.h"
#include "serde/encodings/strings/text_costs.h"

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

  TextSize size() const { return {count(), text_bytes(), packed_lengths(count())}; }
  /// What LZ4 finds in a few long stretches of the text, and in fragments from all over it.
  const Matches& near();
  const Matches& far();
  /// The same, if each value were cut down to a part of it. An empty function keeps them whole.
  using Part = std::function<std::string_view(std::size_t index)>;
  Matches near(const Part& part_of) const;
  Matches far(const Part& part_of) const;
  /// `bytes` of text like this, without lengths, in whichever encoding suits it.
  Estimate compressed_text(double bytes);

  /// Whether the values recur so often that a dictionary's entries are a small part of it. The
  /// estimate of a dictionary finds out.
  bool has_few_values() const { return has_few_values_; }
  void note_distinct_values(double values) { has_few_values_ = values * 32 <= count(); }

  /// The bytes of a text that are worth probing for matches.
  static std::size_t probe_size(double count, double bytes);

 private:
  const Strings& strings_;
  Reservation* scratch_;
  LengthRange lengths_;
  std::optional<Matches> near_;
  std::optional<Matches> far_;
  bool has_few_values_ = false;
};

}  // namespace colstash::detail::strings
