// Opens the payload that template.cc writes.
#pragma once

#include <cstddef>
#include <memory>

#include "serde/encodings/strings.h"

namespace colstash::detail::strings {

std::unique_ptr<StringDecoder> open_template(ByteReader& payload, std::size_t count,
                                             const DecodeOptions& options);

}  // namespace colstash::detail::strings
