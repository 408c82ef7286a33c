// XXH3, which guards every stored byte.
#pragma once

#include <array>
#include <cstdint>

#include "serde/encodings/bytes.h"

namespace colstash::detail {

std::uint64_t checksum(Bytes bytes);

/// 128 bits, so that equal fingerprints can be taken to mean equal bytes.
std::array<std::uint64_t, 2> fingerprint(Bytes bytes);

}  // namespace colstash::detail
