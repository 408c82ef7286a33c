// One block as a file that outlives the process.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "colstash/saved.h"
#include "serde/block_data.h"

namespace colstash::detail {

/// Opens a file that must be the block which `saved` describes, and keeps it open. Throws
/// ErrorCode::corrupt, naming the path, if it is missing or is anything else.
std::shared_ptr<const BlockData> open_saved_block(const std::string& path, const SavedBlock& saved,
                                                  const OpenOptions& options);

/// The entry that a manifest would have for the whole of `data`.
SavedBlock describe_block(const BlockData& data, std::size_t partition, std::uint64_t stage_key);

/// As write_saved_block(), for a stage too.
SavedBlock stream_block(const Block& block, std::size_t partition, std::uint64_t stage_key,
                        const ByteSink& sink);

}  // namespace colstash::detail
