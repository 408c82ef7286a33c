// What lies behind the opaque handles that more than one file of the C API uses.
#pragma once

#include <memory>
#include <optional>

#include "colstash/arrow.h"
#include "colstash/block.h"
#include "colstash/c.h"
#include "colstash/memory.h"

struct colstash_memory {
  colstash::Memory memory;
};

struct colstash_block {
  colstash::Block block;
};

struct colstash_scan {
  explicit colstash_scan(colstash::Scan scan)
      : batches(std::make_shared<colstash::ArrowScan>(std::move(scan))) {}

  std::shared_ptr<colstash::ArrowScan> batches;  // shared with the scan's streams
};

namespace colstash::c_api {

inline Memory to_memory(const colstash_memory* handle) {
  return handle != nullptr ? handle->memory : Memory{};
}

/// Null if there is no block.
inline colstash_block* to_handle(std::optional<Block> block) {
  return block ? new colstash_block{std::move(*block)} : nullptr;
}

}  // namespace colstash::c_api
