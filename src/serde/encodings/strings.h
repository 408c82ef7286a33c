// Encodes and decodes streams of byte strings, which need not be text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "serde/encodings/stream.h"

namespace colstash::detail {

/// Borrowed strings. Buffer::kPadding readable bytes follow both arrays.
struct Strings {
  const std::uint32_t* offsets;  ///< `count` + 1 of them, the first 0 and the last under 2^31.
  const char* bytes;
  std::size_t count;  ///< At least 1, and under 2^31.

  std::string_view operator[](std::size_t i) const {
    return {bytes + offsets[i], offsets[i + 1] - offsets[i]};
  }
};

/// Every value lies between these, ends included, by unsigned bytes. They need not be values.
struct StringBounds {
  static constexpr std::size_t kMaxSize = 32;

  std::string low;
  std::optional<std::string> high;  ///< None when no short string is high enough.
};

class LikePattern;

struct StringPredicate {
  enum class Kind { one_of, not_equal, within, like, not_like, all_of, any_of };

  Kind kind;
  /// Ascending and distinct. For one_of: any number. For not_equal: one or more, none of which
  /// matches. For within: the lowest string that matches, the lowest above it that does not, the
  /// lowest above that which does, and so on.
  std::vector<std::string> operands{};
  std::shared_ptr<const LikePattern> pattern{};  ///< For like and not_like.
  std::vector<StringPredicate> parts{};          ///< For all_of and any_of: two or more.

  bool matches(std::string_view value) const;
  /// False only if no string within `bounds` matches.
  bool may_match(const StringBounds& bounds) const;
  /// True only if every string within `bounds` matches.
  bool must_match(const StringBounds& bounds) const;
};

class NumberDecoder;

/// Each distinct value once, and for each value the number of its entry.
struct CodedStrings {
  Strings entries;
  NumberDecoder* codes;  ///< Of std::uint16_t. Null if every code is 0.
};

/// Reads one stream, from one thread. Any order of calls is correct; ascending order is fastest.
class StringDecoder {
 public:
  virtual ~StringDecoder() = default;

  /// Appends the strings to `bytes`, and writes to `ends` the size of `bytes` after each one.
  /// Buffer::kPadding bytes past `ends` may be overwritten.
  virtual void read(std::size_t begin, std::size_t count, std::uint32_t* ends, Buffer& bytes) = 0;
  virtual void gather(Positions positions, std::uint32_t* ends, Buffer& bytes) = 0;

  /// Writes 1 or 0 for every value of the stream, and may overwrite Buffer::kPadding bytes more.
  virtual void match(const StringPredicate& predicate, std::uint8_t* out) = 0;

  /// Nothing, if that would take comparing their text. They last as long as the decoder.
  virtual std::optional<CodedStrings> coded() { return std::nullopt; }

  /// The cascade, such as "template(sequence)".
  virtual std::string describe() const = 0;
};

/// Chooses an encoding and appends one stream.
StringBounds encode_strings(const Strings& strings, const EncodeOptions& options, Buffer& out);

/// Reads the next stream, which holds `count` values. The decoder borrows its bytes.
std::unique_ptr<StringDecoder> open_strings(ByteReader& reader, std::size_t count,
                                            const DecodeOptions& options);

void match_strings(const Strings& strings, const StringPredicate& predicate, std::uint8_t* out);

}  // namespace colstash::detail
