// What every string encoding provides, and the table of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "serde/encodings/cost.h"
#include "serde/encodings/strings.h"

namespace colstash::detail::strings {

class Sample;
struct Pattern;
struct TrainedTokens;

/// Permanent.
enum class Id : EncodingId {
  plain = 64,
  constant = 65,
  fixed_length = 66,
  variable_length = 67,
  dictionary = 68,
  shared_prefix = 69,
  symbol_table = 70,
  lz4 = 71,
  number_template = 72,
  alphabet = 73,
  tokens = 74,
  lz = 75,
  lz_lines = 76,
};

class IdSet {
 public:
  constexpr IdSet(std::initializer_list<Id> ids) {
    for (const Id id : ids) {
      bits_ |= bit(id);
    }
  }
  static constexpr IdSet all_but(std::initializer_list<Id> ids) {
    IdSet set(ids);
    set.bits_ = ~set.bits_;
    return set;
  }
  constexpr bool contains(Id id) const { return (bits_ & bit(id)) != 0; }

 private:
  static constexpr std::uint64_t bit(Id id) {
    return std::uint64_t{1} << (static_cast<unsigned>(id) - static_cast<unsigned>(Id::plain));
  }

  std::uint64_t bits_ = 0;
};

/// What a column remembers from one chunk to the next, as the `state` of an EncodingHistory. It
/// belongs to the winner, and starts afresh with a new one.
struct History {
  /// Stored bytes over plain bytes, when the winner was last chosen.
  double ratio = 0;
  /// Chunks that have reused the winner since then.
  int reuses = 0;
  std::vector<EncodingHistory> inner;
  std::shared_ptr<const TrainedTokens> tokens;
  std::shared_ptr<const Pattern> pattern;
};

/// One attempt to encode one stream.
struct Attempt {
  const Strings& strings;
  Reservation* scratch;
  int inner_depth;  ///< For the streams in the payload.
  /// What this encoding kept from the column's previous chunk. May be null.
  History* history = nullptr;
  /// The encoder may give up once it sees that the payload would be larger than this.
  double byte_limit = std::numeric_limits<double>::infinity();
  /// As in EncodeOptions, but to be discarded if the attempt is.
  UsedEncodings* used = nullptr;
  /// The strings are the entries of a dictionary, or parts of those.
  bool are_entries = false;
  /// Set by an encoder that learns the bounds without comparing every value.
  std::optional<StringBounds> bounds{};

  /// The options for an inner stream. Each of an encoding's streams has a `slot` of its own.
  EncodeOptions inner(std::size_t slot) const;
};

struct Encoding {
  Id id;
  std::string_view name;
  /// None if the encoding does not suit the sample.
  std::optional<Estimate> (*estimate)(Sample& sample);
  /// Appends the payload, or returns false. The caller then discards whatever was appended.
  bool (*encode)(Attempt& attempt, Buffer& out);
  /// `options` are those for the inner streams.
  std::unique_ptr<StringDecoder> (*open)(ByteReader& payload, std::size_t count,
                                         const DecodeOptions& options);
};

/// An Encoding::open for a decoder whose constructor reads the payload.
template <class Decoder>
std::unique_ptr<StringDecoder> open_as(ByteReader& payload, std::size_t count,
                                       const DecodeOptions& options) {
  return std::make_unique<Decoder>(payload, count, options);
}

/// Every encoding that is written, in the order that they are estimated.
std::span<const Encoding* const> encodings();

/// Also finds those that are only read, which have no `estimate` or `encode`. Null if there is
/// none.
const Encoding* find_encoding(EncodingId id);

extern const Encoding kPlain;
extern const Encoding kConstant;
extern const Encoding kFixedLength;
extern const Encoding kVariableLength;
extern const Encoding kDictionary;
extern const Encoding kSharedPrefix;
extern const Encoding kSymbolTable;
extern const Encoding kLz4;
extern const Encoding kTemplate;
extern const Encoding kAlphabet;
extern const Encoding kTokens;
extern const Encoding kLz;
extern const Encoding kLzLines;

/// The most text that a stream holds.
inline constexpr std::uint64_t kMostText = std::numeric_limits<std::int32_t>::max();

/// Encodings that need scratch as large as their text leave more than this to those that do not.
inline constexpr std::size_t kMostTextToCopy = std::size_t{32} << 20;

/// The bytes of all the values together, which we call their text.
inline std::size_t text_size(const Strings& strings) {
  return strings.offsets[strings.count];
}

inline std::string_view text_of(const Strings& strings) {
  return {strings.bytes, text_size(strings)};
}

/// Appends the end of a payload, with room for its padding: growing for that would copy it all.
inline void append_last(Buffer& out, const void* bytes, std::size_t size) {
  out.reserve(out.size() + size + kFormatAlignment);
  out.append(bytes, size);
}

/// Throws ErrorCode::corrupt if a stream's text would be longer than its reader allows.
inline void require_text_fits(std::uint64_t size, const DecodeOptions& options) {
  require_sound(size <= kMostText && (!options.untrusted || size <= options.max_bytes),
                "strings decode to more bytes than their column holds");
}

}  // namespace colstash::detail::strings
