// Tells byte strings apart without keeping them.
#pragma once

#include <array>
#include <cstdint>

#include "serde/encodings/bytes.h"

namespace colstash::detail {

using Fingerprint = std::array<std::uint64_t, 2>;

/// A hash under a secret key that each process draws. Two different inputs, even crafted ones,
/// have one fingerprint with a chance of about 2^-127, so equal fingerprints can be taken to mean
/// equal bytes. They must never be stored or shown, nor may their order affect what is.
Fingerprint fingerprint(Bytes bytes);

}  // namespace colstash::detail
