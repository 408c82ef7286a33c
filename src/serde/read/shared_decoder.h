// Reads a stream whose long values are in other segments of its block.
#pragma once

#include <cstddef>
#include <memory>

#include "serde/encodings/strings.h"

namespace colstash::detail {

struct ReadContext;

/// As open_strings(), for a stream that is_shared(). The context must outlive the decoder.
std::unique_ptr<StringDecoder> open_shared(ByteReader& reader, std::size_t count,
                                           const DecodeOptions& options, ReadContext& context);

}  // namespace colstash::detail
