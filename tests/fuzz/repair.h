// Makes the checksums of a mutated input right again, so that it gets past them to the decoders.
#pragma once

#include <cstddef>
#include <vector>

namespace colstash::fuzz {

/// Also corrects the sizes and rows that the directory records, as far as it can find them.
void repair_block(std::vector<std::byte>& bytes);
void repair_manifest(std::vector<std::byte>& bytes);

}  // namespace colstash::fuzz
