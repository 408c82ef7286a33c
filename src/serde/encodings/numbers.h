// Encodes and decodes streams of fixed-width numbers. Every encoding is bit-exact.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "serde/encodings/int256.h"
#include "serde/encodings/stream.h"

namespace colstash::detail {

/// Booleans and null masks are unsigned bytes that hold 0 or 1.
struct NumberType {
  enum class Kind : std::uint8_t { signed_integer, unsigned_integer, floating };

  Kind kind;
  /// In bytes: 1, 2, 4 or 8, and also 16 or 32 when signed; 2, 4 or 8 when floating.
  std::uint8_t width;
};

inline constexpr NumberType kUint8{NumberType::Kind::unsigned_integer, 1};
inline constexpr NumberType kUint32{NumberType::Kind::unsigned_integer, 4};
inline constexpr NumberType kUint64{NumberType::Kind::unsigned_integer, 8};

/// Borrowed values, aligned to min(width, 8) and followed by Buffer::kPadding readable bytes.
struct Numbers {
  NumberType type;
  const void* values;
  std::size_t count;  ///< At least 1, and under 2^31.
};

/// Numbers compare by key. An integer's key is itself. A float's key is its bits without the sign,
/// negated if the sign is set, so the zeros are equal; every NaN has the key of infinity plus one.
struct KeyRange {
  Int256 low;  ///< Both ends are included.
  Int256 high;
};

/// Matches the keys in any of its ranges, which ascend, do not overlap and hold only keys that
/// the type has.
using NumberPredicate = std::vector<KeyRange>;

struct NumberSum {
  Int256 integer;
  /// Times that `integer` wrapped upwards, less the times downwards. Only 32-byte values can.
  std::int64_t wraps = 0;
  double floating = 0;
};

/// The positions from `begin` up to `end`. There may be none.
struct PositionRange {
  std::uint32_t begin;
  std::uint32_t end;
};

/// Each begins at or after the end of the one before.
using PositionRanges = std::span<const PositionRange>;

/// Reads one stream, from one thread. Any order of calls is correct; ascending order is fastest.
/// Outputs are aligned to min(width, 8), and Buffer::kPadding bytes past them may be overwritten.
class NumberDecoder {
 public:
  virtual ~NumberDecoder() = default;

  virtual void read(std::size_t begin, std::size_t count, void* out) = 0;
  virtual void gather(Positions positions, void* out) = 0;
  /// All the values, in place, if they are stored plain; otherwise null.
  virtual const void* lend() const { return nullptr; }
  /// The first value, if it is stored that each of the others is one more than the last.
  virtual std::optional<std::uint64_t> counts_from() const { return std::nullopt; }
  /// For integers wider than 64 bits that are stored in 64, a decoder of those; otherwise null.
  virtual NumberDecoder* as_int64() { return nullptr; }

  /// Writes 1 or 0 for every value of the stream.
  virtual void match(const NumberPredicate& predicate, std::uint8_t* out) = 0;
  /// Adds every value of the stream to `sum`.
  virtual void add_to(NumberSum& sum) = 0;

  /// For values of up to 8 bytes, taken as unsigned: writes the sum of each range, modulo 2^64.
  virtual void sum_ranges(PositionRanges ranges, std::uint64_t* sums) = 0;

  /// The cascade, such as "dictionary(plain, bit_packed)".
  virtual std::string describe() const = 0;
};

/// Chooses an encoding and appends one stream. Returns the exact lowest and highest keys.
KeyRange encode_numbers(const Numbers& numbers, const EncodeOptions& options, Buffer& out);

/// Reads the next stream, which holds `count` values. The decoder borrows its bytes.
std::unique_ptr<NumberDecoder> open_numbers(ByteReader& reader, NumberType type, std::size_t count,
                                            const DecodeOptions& options);

/// The same operations on plain values.
KeyRange key_range(const Numbers& numbers);
void match_numbers(const Numbers& numbers, const NumberPredicate& predicate, std::uint8_t* out);
void add_numbers(const Numbers& numbers, NumberSum& sum);

}  // namespace colstash::detail
