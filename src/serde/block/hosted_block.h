// A block in a file that the host reads, where each read may be a trip over a network.
#pragma once

#include <memory>
#include <string>

#include "serde/block/block_data.h"

namespace colstash::detail {

/// As open_block_data(). Besides the chunks to come, `file` hears of all that the present one needs
/// before any of it is read, so that it can fetch that at once. It may hear of a range twice.
Block open_hosted_block(std::shared_ptr<const ByteStore> file, std::string name, Memory memory);

}  // namespace colstash::detail
