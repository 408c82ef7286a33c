// XXH3, which guards every stored byte.
#pragma once

#include <cstdint>

#include "serde/encodings/bytes.h"

namespace colstash::detail {

std::uint64_t checksum(Bytes bytes);

}  // namespace colstash::detail
