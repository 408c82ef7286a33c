// The names under which a block announces the encodings that version 1 of the format lacks.
#pragma once

#include <string>

#include "serde/encodings/stream.h"

namespace colstash::detail {

/// Such as "numbers.restarts". Empty if version 1 has the encoding, or if none has this id.
std::string feature_name(EncodingId id);

/// Writes a count, and the name of each feature that these encodings need.
void write_features(Buffer& out, const UsedEncodings& used);
/// Reads those, and throws ErrorCode::unsupported if one is not known.
void check_features(ByteReader& reader);

}  // namespace colstash::detail
