// A BlockWriter at work in a store.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "blockstore/cache/pin.h"
#include "blockstore/tasks/call_watch.h"
#include "blockstore/write/spilling_sink.h"
#include "colstash/block_writer.h"
#include "colstash/writer.h"

namespace colstash::detail {

/// What lies behind a Writer, a partition of a persist, and a computation. For one thread at a
/// time.
class BlockWrite {
 public:
  /// `watch` is checked for each chunk, and is told of the rows unless the block is computed.
  /// Any `notes` must outlive it.
  BlockWrite(std::shared_ptr<Storage> storage, WritePlan plan, Schema schema, CallWatch watch,
             ChunkLimits limits = {}, SharingNotes* notes = nullptr);
  ~BlockWrite();

  /// Throws ErrorCode::invalid_argument once the write has ended.
  BlockWriter& writer();
  Outlook& outlook() { return pending_->outlook(); }
  bool full() const { return unpublished_ || (writer_ && writer_->full()); }
  bool name_is_taken() const { return pending_->name_is_taken(); }
  std::uint64_t rows() const { return writer_ ? writer_->rows() : rows_; }

  /// Publishes the block.
  PutStatus commit();
  /// After commit() has stored it: the block, pinned and not yet open. Otherwise null.
  std::shared_ptr<Pin> take_pin() { return std::move(pin_); }
  Scan take_back();
  /// Instead of commit(): finishes the block, for block_set_aside() alone.
  void set_aside();
  const Block& block_set_aside() const { return unpublished_.value(); }

 private:
  class Sink;

  void end();

  std::shared_ptr<SpillingSink> pending_;
  CallWatch watch_;
  SharingNotes* notes_;
  std::uint64_t rows_ = 0;  // that have reached the sink
  std::optional<BlockWriter> writer_;
  std::optional<Block> unpublished_;  // set aside, or the index had no room for it
  std::shared_ptr<Pin> pin_;
};

/// Throws ErrorCode::over_budget for `what`, such as "block people/3", with the remedies.
[[noreturn]] void fail_to_fit(const Storage& storage, const std::string& what);

}  // namespace colstash::detail
