#include "store_types.h"

#include "status.h"

namespace colstash::c_api {

static_assert(COLSTASH_DISK_ONLY == static_cast<int>(Level::disk_only));
static_assert(COLSTASH_DID_NOT_FIT == static_cast<int>(PutStatus::did_not_fit));
static_assert(COLSTASH_ON_DISK == static_cast<int>(Location::disk));
static_assert(COLSTASH_EVENT_REMOVED == static_cast<int>(BlockEvent::Kind::removed));

BlockId to_id(colstash_block_id id) {
  return {required(id.dataset, "id.dataset"), id.partition};
}

Level to_level(colstash_level level) {
  return to_enum(level, Level::disk_only, "level");
}

Control to_control(const colstash_control* control) {
  const colstash_control given = read_options(control, "control");
  if (given.on_progress == nullptr) {
    return {};
  }
  return {.on_progress = [given](const Progress& progress) {
    const colstash_progress now{progress.rows, progress.bytes, progress.partitions_done,
                                progress.partitions};
    call_back("progress callback", given.on_progress, given.context, &now);
  }};
}

colstash_block_info to_block_info(const BlockInfo& info) {
  return {.id = {info.id.dataset.c_str(), info.id.partition},
          .level = static_cast<colstash_level>(info.level),
          .location = static_cast<colstash_location>(info.location),
          .rows = info.rows,
          .bytes = info.bytes,
          .pins = info.pins};
}

void visit_blocks(const std::vector<BlockInfo>& blocks, colstash_block_visitor visit,
                  void* context) {
  required(visit, "visit");
  for (const BlockInfo& block : blocks) {
    const colstash_block_info info = to_block_info(block);
    call_back("visitor", visit, context, &info);
  }
}

colstash_stats to_stats(const Usage& usage) {
  colstash_stats stats{};
  stats.memory_used = usage.memory_used;
  stats.memory_peak = usage.memory_peak;
  stats.disk_used = usage.disk_used;
  stats.disk_peak = usage.disk_peak;
  stats.blocks = usage.blocks;
  stats.pins = usage.pins;
  stats.hits = usage.hits;
  stats.disk_hits = usage.disk_hits;
  stats.misses = usage.misses;
  stats.evictions = usage.evictions;
  stats.spills = usage.spills;
  stats.drops = usage.drops;
  stats.promotions = usage.promotions;
  stats.computations = usage.computations;
  return stats;
}

}  // namespace colstash::c_api
