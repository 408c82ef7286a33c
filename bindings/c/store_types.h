// A store's handles and small types, between C and C++.
#pragma once

#include "arguments.h"
#include "colstash/c.h"
#include "colstash/store.h"

struct colstash_store {
  colstash::Store store;
};

struct colstash_dataset {
  colstash::Dataset dataset;
};

namespace colstash::c_api {

inline Store& store_of(colstash_store* handle) {
  return required(handle, "store")->store;
}
inline const Store& store_of(const colstash_store* handle) {
  return required(handle, "store")->store;
}

BlockId to_id(colstash_block_id id);
Level to_level(colstash_level level);
Control to_control(const colstash_control* control);

/// Points into `info`.
colstash_block_info to_block_info(const BlockInfo& info);
void visit_blocks(const std::vector<BlockInfo>& blocks, colstash_block_visitor visit,
                  void* context);
/// Leaves 0 in the figures that only a whole store has.
colstash_stats to_stats(const Usage& usage);

}  // namespace colstash::c_api
