// Shared: long values that are stored once, in segments of their block, and named by codes. Only a
// node's own stream may be of this kind, since it needs the block; so it is not in the table of
// encodings, and does not count towards the depth.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "serde/encodings/strings.h"

namespace colstash::detail::strings {

inline constexpr EncodingId kSharedId = 86;
inline constexpr std::string_view kSharedName = "shared";

/// A shorter value is never shared: looking for it would cost too much of the time to encode it.
inline constexpr std::size_t kShortestShared = 200;

/// Where the long values of one stream are.
struct SharedCodes {
  /// The ids of dictionary segments, in ascending order.
  std::vector<std::uint64_t> segments;
  /// A u32 for each value of at least kShortestShared bytes: its position, from 1, among the values
  /// of those segments; or 0 if it is to stay in the stream.
  Buffer codes;
};

/// As encode_strings(). The history is for the values that stay.
StringBounds encode_shared(const Strings& strings, const SharedCodes& shared,
                           const EncodeOptions& options, Buffer& out);

/// As encode_strings(), but the stream is_quick_to_fetch(), even if that makes it larger.
void encode_for_fetching(const Strings& strings, const EncodeOptions& options, Buffer& out);

/// Whether a long value can be read from a whole stream without decoding much of the others.
bool is_quick_to_fetch(Bytes stream);

/// Whether a whole stream is one that encode_shared() wrote.
inline bool is_shared(Bytes stream) {
  return !stream.empty() && load<EncodingId>(stream.data()) == kSharedId;
}

/// Reads the ids that begin its payload.
std::vector<std::uint64_t> read_shared_segments(ByteReader& payload);

}  // namespace colstash::detail::strings
