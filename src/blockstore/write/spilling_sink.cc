#include "blockstore/write/spilling_sink.h"

#include <algorithm>
#include <utility>

#include "serde/read/narrow_block.h"

namespace colstash::detail {

// With nothing to go by, a stream is taken to be half way.
std::uint64_t Outlook::bytes_to_come() const {
  if (lost_some) {
    return 0;
  }
  if (expected_rows == 0 || rows == 0) {
    return bytes;
  }
  const std::uint64_t rows_to_come = expected_rows - std::min(expected_rows, rows);
  const __uint128_t estimate = __uint128_t{bytes} * rows_to_come / rows;
  return static_cast<std::uint64_t>(std::min(estimate, __uint128_t{1} << 62));
}

SpillingSink::SpillingSink(std::shared_ptr<Storage> storage, WritePlan plan)
    : storage_(std::move(storage)),
      plan_(std::move(plan)),
      history_(storage_->cache().history(plan_.address)),
      in_memory_(storage_->block_memory()) {}

SpillingSink::~SpillingSink() {
  if (registered_ && !storage_->forked()) {
    storage_->evictor().remove_write(this);
  }
}

void SpillingSink::append(Bytes segment) {
  if (unbounded() && plan_.level != Level::disk_only && !std::exchange(registered_, true)) {
    storage_->evictor().add_write(shared_from_this());
  }
  outlook_.bytes += segment.size();
  try {
    place(segment.size(), [&](BlockSink& sink) { sink.append(segment); });
  } catch (const Error& error) {
    if (error.code() != ErrorCode::disk_full || !redundant()) {
      throw;
    }
    // The error is kept for whoever turns out to need these bytes.
    const std::lock_guard lock(mutex_);
    failure_ = std::current_exception();
    held_ = 0;
    in_memory_.reset();
    on_disk_.reset();
  }
}

std::shared_ptr<const BlockData> SpillingSink::finish(Bytes footer) {
  std::shared_ptr<const BlockData> data;
  place(footer.size(), [&](BlockSink& sink) {
    data = sink.finish(footer);
    ended_ = true;
  });
  return data;
}

std::shared_ptr<const BlockData> SpillingSink::abandon(Bytes footer) {
  std::unique_lock lock(mutex_);
  if (failure_) {
    std::rethrow_exception(failure_);
  }
  ended_ = true;
  held_ = 0;
  BlockSink& sink = in_memory_ ? static_cast<BlockSink&>(*in_memory_) : *on_disk_;
  lock.unlock();
  return sink.abandon(footer);
}

void SpillingSink::place(std::size_t size, const std::function<void(BlockSink&)>& write) {
  if (plan_.level != Level::disk_only && place_in_memory(size, write)) {
    return;
  }
  if (!unbounded()) {
    refused_ = true;
    fail(ErrorCode::over_budget, block_name(plan_.address.id), " does not fit in memory");
  }
  if (plan_.level == Level::memory_only && !storage_->spill_directory().has_room(held_ + size)) {
    fail(ErrorCode::disk_full, block_name(plan_.address.id),
         " fits neither in the memory limit of ", format_size(storage_->ledger().limit()),
         " nor in disk_limit; raise one, or use more partitions");
  }
  {
    const std::lock_guard lock(mutex_);
    move_to_disk();
    if (failure_) {
      std::rethrow_exception(failure_);
    }
  }
  write(*on_disk_);
}

bool SpillingSink::place_in_memory(std::size_t size, const std::function<void(BlockSink&)>& write) {
  if (const std::lock_guard lock(mutex_); !in_memory_) {
    return false;
  }
  const std::uint64_t needed = storage_->options().allocator->footprint(size + Buffer::kPadding);
  Claim room = block_claim(needed);
  for (bool fits = storage_->evictor().make_room(needed, room); fits;
       fits = storage_->evictor().step(needed, room)) {
    outlook_.lost_some = outlook_.lost_some || room.lost_some;
    const std::lock_guard lock(mutex_);
    if (!in_memory_) {
      return false;
    }
    appending_ = true;
    try {
      write(*in_memory_);
      appending_ = false;
      held_ = ended_ ? 0 : in_memory_->charged();
      return true;
    } catch (const Error& error) {
      appending_ = false;
      // The host refused, or another thread took the room.
      if (error.code() != ErrorCode::over_budget) {
        throw;
      }
    }
  }
  return false;
}

bool SpillingSink::wants_memory(std::uint64_t size) const {
  return plan_.level == Level::memory_only || !storage_->evictor().is_large(held_ + size) ||
         !storage_->spill_directory().has_room(held_ + size);
}

bool SpillingSink::redundant() const {
  return !plan_.address.dataset && !storage_->forked() && storage_->cache().contains(plan_.address);
}

bool SpillingSink::name_is_taken() const {
  return !storage_->forked() && storage_->catalog().name_is_taken(plan_.address);
}

Claim SpillingSink::claim(Purpose purpose) const {
  return Claim(purpose, {.bid = {.previous_use = history_.last_use},
                         .dataset = plan_.address.id.dataset,
                         .still_to_come = outlook_.bytes_to_come()});
}

// A computed block that does not fit is read from a file, so it costs nobody their only copy.
Claim SpillingSink::block_claim(std::uint64_t bytes) const {
  if (redundant()) {
    return Claim(Purpose::spare_room);  // with no previous use, so that no block is outbid
  }
  if (!unbounded()) {
    return claim(name_is_taken() ? Purpose::working : Purpose::essential);
  }
  return claim(wants_memory(bytes) ? Purpose::spillable_block : Purpose::spare_room);
}

// A write that can go to disk drops others' only copies just for a record too large for the
// headroom. Once it has ended, what is staged is a reader's.
Claim SpillingSink::staging_claim(std::uint64_t bytes) const {
  if (redundant()) {
    return Claim(Purpose::second_copy_staging);
  }
  const bool needs_memory = !unbounded() || bytes > storage_->ledger().headroom();
  return claim(needs_memory && !ended_ && !name_is_taken() ? Purpose::essential : Purpose::working);
}

bool SpillingSink::spill(bool may_wait) {
  const auto lock =
      may_wait ? std::unique_lock(mutex_) : std::unique_lock(mutex_, std::try_to_lock);
  if (!lock || appending_ || storage_->closed()) {
    return false;
  }
  if (ended_ || !in_memory_) {  // since it was chosen
    return true;
  }
  if (!storage_->spill_directory().has_room(held_)) {
    return false;
  }
  move_to_disk();
  return true;
}

void SpillingSink::move_to_disk() {
  if (!in_memory_) {
    return;
  }
  held_ = 0;
  try {
    on_disk_ =
        storage_->spill_directory().sink(block_name(plan_.address.id), storage_->reader_memory());
    in_memory_->drain_to(*on_disk_);
  } catch (...) {
    failure_ = std::current_exception();
  }
  in_memory_.reset();
}

NewBlock SpillingSink::contents(std::shared_ptr<const BlockData> data) {
  NewBlock block{.rows = data->footer().rows(), .level = plan_.level, .computed = plan_.computed};
  const std::lock_guard lock(mutex_);
  if (on_disk_) {
    block.file = on_disk_->file();
    on_disk_.reset();
  } else {
    block.data = std::move(data);
  }
  return block;
}

Pinned SpillingSink::publish(std::shared_ptr<const BlockData> data, std::optional<Schema> schema) {
  storage_->check_open();
  if (redundant()) {
    return {};  // before room is made for an entry
  }
  std::vector<bool> blank;
  if (schema && plan_.computed) {
    blank = blank_columns(data->footer(), *schema);
  }
  NewBlock block = contents(std::move(data));
  block.schema = std::move(schema);
  block.blank = std::move(blank);
  try {
    block.charge = storage_->evictor().charge_index(plan_.address.id, !history_.dataset_exists);
  } catch (const Error& error) {
    // A put that finds no room for its entry does not fit, like one with none for its bytes.
    refused_ = error.code() == ErrorCode::over_budget && !unbounded() && !plan_.address.dataset;
    throw;
  }
  return storage_->cache().insert(plan_.address, block);
}

}  // namespace colstash::detail
