// A stream is a run of values, none of them null, in one encoding. Encodings cascade by holding
// further streams in their payload.
#pragma once

#include <bitset>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>

#include "colstash/detail/buffer.h"
#include "serde/encodings/bytes.h"

namespace colstash::detail {

/// Permanent. Numbers use 0 to 63, strings 64 to 127.
using EncodingId = std::uint8_t;

/// One bit for each EncodingId.
using UsedEncodings = std::bitset<128>;

/// `used` may be null.
inline void note_use(UsedEncodings* used, EncodingId id) {
  if (used != nullptr) {
    used->set(id);
  }
}
inline void note_use(UsedEncodings* used, const UsedEncodings& more) {
  if (used != nullptr) {
    *used |= more;
  }
}

/// Streams inside streams, at most.
inline constexpr int kMaxCascade = 4;

/// Stored as 8 bytes (the encoding, then the payload's size in 56 bits) and the payload, padded to
/// kFormatAlignment. Its owner knows how many values it holds, and of what type. At least
/// Buffer::kPadding readable bytes follow it in memory.
struct Stream {
  EncodingId encoding;
  Bytes payload;
};

inline Stream read_stream(ByteReader& reader) {
  reader.align();
  const auto header = reader.read<std::uint64_t>();
  const Stream stream{static_cast<EncodingId>(header), reader.take(header >> 8)};
  reader.align();
  return stream;
}

/// Appends a stream whose payload is what `write_payload()` appends.
template <class WritePayload>
void write_stream(Buffer& out, EncodingId encoding, WritePayload&& write_payload) {
  pad(out);
  const std::size_t start = out.size();
  out.push(std::uint64_t{0});
  write_payload();
  const std::uint64_t size = out.size() - start - sizeof(std::uint64_t);
  store(out.data() + start, size << 8 | encoding);
  pad(out);
}

/// What one column's encoder carries from a chunk to the next.
struct EncodingHistory {
  std::optional<EncodingId> winner{};
  std::shared_ptr<void> state{};  ///< Small, and never charged to a reservation.
};

struct EncodeOptions {
  /// Pays for all scratch memory that grows with the input.
  Reservation* scratch = nullptr;
  /// Levels of encoding that may still be applied. At 0 values stay plain and need no scratch.
  int depth = kMaxCascade;
  /// May be null.
  EncodingHistory* history = nullptr;
  /// Gains the id of every stream that ends up in the output, inner ones included. May be null.
  UsedEncodings* used = nullptr;
  /// Floats stay plain, and can be lent, unless they shrink by much more than their exponents.
  bool prefer_lending = false;
};

struct Substitute;
namespace strings {
class TokenExpander;
}

struct DecodeOptions {
  /// Pays for all that a decoder keeps, and must outlive it.
  Reservation* scratch = nullptr;
  /// The bytes came from outside. Opening then checks every offset, length and index that reading
  /// will rely on, and throws ErrorCode::corrupt.
  bool untrusted = false;
  /// With `untrusted`: strings that would decode to more bytes than this are corrupt.
  std::uint64_t max_bytes = std::numeric_limits<std::int32_t>::max();
  /// Levels of encoding that may still follow.
  int depth = kMaxCascade;
  /// With `untrusted`: checks restart points, which takes a pass over their stream. Otherwise they
  /// are ignored, and the bytes must not be trusted later on the strength of this opening.
  bool check_restarts = true;
  /// With `untrusted`: decodes every frame of `lz`. Otherwise a damaged one throws when it is
  /// read.
  bool check_frames = true;
  /// What the column's decoders keep from one chunk to the next, charged to `scratch`. May be null.
  std::shared_ptr<const strings::TokenExpander>* last_tokens = nullptr;
  /// The stream of numbers whose payload is here cannot be decoded without other columns, and so is
  /// already open. May be null.
  const std::byte* substitute_for = nullptr;
  Substitute* substitute = nullptr;
};

/// Positions in a stream or column, in strictly ascending order.
using Positions = std::span<const std::uint32_t>;

}  // namespace colstash::detail
