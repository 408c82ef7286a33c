// The block that a compute function writes.
#pragma once

#include <list>
#include <memory>
#include <optional>
#include <utility>

#include "blockstore/write/block_write.h"

namespace colstash::detail {

/// Borrows its plan and its watch.
class ComputedBlock final : public PartitionOutput {
 public:
  ComputedBlock(std::shared_ptr<Storage> storage, const WritePlan& plan, const CallWatch& watch)
      : storage_(std::move(storage)), plan_(plan), watch_(watch) {}

  BlockWriter& open(Schema schema) override;
  BlockWriter& widen(Schema schema) override;
  void write_nothing() override;

  /// Null if another thread has put the block meanwhile. Throws unless it has any `declared_rows`.
  std::shared_ptr<Pin> commit(std::optional<std::uint64_t> declared_rows = {});

 private:
  BlockWriter& start(Schema schema);
  void join();
  [[noreturn]] void fail_misuse(const char* what) const;

  const std::shared_ptr<Storage> storage_;
  const WritePlan& plan_;
  const CallWatch& watch_;
  std::list<BlockWrite> writes_;  // all but the last are set aside, and have narrower types
};

}  // namespace colstash::detail
