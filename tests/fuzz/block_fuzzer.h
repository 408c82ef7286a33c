// Feeds one input to the readers of blocks and manifests.
#pragma once

#include <cstddef>
#include <span>

namespace colstash::fuzz {

/// Returns whether the input, with its checksums repaired, was accepted whole. The readers may only
/// accept it or throw an Error; anything else ends the process.
bool read_input(std::span<const std::byte> input);

}  // namespace colstash::fuzz
