// Reads what the encoding `repeats` wrote.
#pragma once

#include <memory>

#include "serde/encodings/numbers/encoding.h"

namespace colstash::detail::numbers {

std::unique_ptr<NumberDecoder> open_repeats(ByteReader& payload, Shape shape,
                                            const DecodeOptions& options);

}  // namespace colstash::detail::numbers
