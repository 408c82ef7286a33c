// SQL's LIKE.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "serde/encodings/strings.h"

namespace colstash::detail {

/// What lies between two `%` is matched at its first place, and never tried at another. So a value
/// costs its length, times at worst the length of the longest such run that has a `_` within it.
class LikePattern {
 public:
  /// In text, `_` is one UTF-8 character, and otherwise one byte. Throws
  /// ErrorCode::invalid_argument if the pattern ends with a backslash that escapes nothing.
  LikePattern(std::string_view pattern, bool is_text);

  /// The pattern that matches only `literal`.
  static std::string escaped(std::string_view literal);

  /// What every match starts with.
  const std::string& prefix() const { return prefix_; }
  /// Whether it matches that alone.
  bool is_literal() const { return runs_.size() == 1 && runs_[0].empty(); }
  /// Whether it matches all that starts with that.
  bool is_prefix() const { return runs_.size() == 2 && runs_[0].empty() && runs_[1].empty(); }

  bool matches(std::string_view value) const;
  /// False only if no string within `bounds` matches.
  bool may_match(const StringBounds& bounds) const;
  /// Writes 1 or 0 for each value.
  void match(const Strings& values, std::uint8_t* out) const;

 private:
  // So many of any character, and then some plain text.
  struct Piece {
    std::size_t skipped = 0;
    std::string literal{};
  };
  using Run = std::vector<Piece>;

  void add_wildcard();
  void add_plain(char byte);
  void choose_needles();

  // These remove what they match from `text`, or return false.
  bool skip_front(std::size_t characters, std::string_view& text) const;
  bool skip_back(std::size_t characters, std::string_view& text) const;
  bool take_front(std::span<const Piece> pieces, std::string_view& text) const;
  bool take_back(const Run& run, std::string_view& text) const;
  bool take_first(const Run& run, std::string_view& text) const;

  bool is_text_;
  std::string prefix_;
  std::vector<Run> runs_;  // after the prefix, with a `%` between each and the next
  // The longest plain texts that have a `%` somewhere on either side, the longest first.
  std::vector<std::string> needles_;
};

}  // namespace colstash::detail
