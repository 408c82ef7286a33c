// A block as its readers have it: kept where it is, and named.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>

#include "blockstore/cache/part_keeper.h"
#include "blockstore/cache/storage.h"
#include "serde/block/block_data.h"

namespace colstash::detail {

/// The index counts one pin for as long as this lives. It stays valid when its block is removed,
/// and when its store is closed.
class Pin final : public BlockData {
 public:
  /// Takes over the pin. A block on disk must be open()ed before it is shared.
  Pin(std::shared_ptr<Storage> storage, Pinned pinned) noexcept;
  Pin(const Pin&) = delete;
  Pin& operator=(const Pin&) = delete;
  ~Pin() override;

  /// Gets the footer of a block on disk, and brings it all to memory if the index said that it may.
  void open();

  Footer footer() const override { return pinned_.data->footer(); }
  const std::byte* find(const Part& part) const override { return pinned_.data->find(part); }
  std::unique_ptr<PartSource> open_parts() const override;
  void note_use(std::uint64_t bytes) const noexcept override { used_bytes_ += bytes; }
  bool trusted() const override { return pinned_.data->trusted(); }
  std::shared_ptr<ValidationRecord> validated() const override { return pinned_.data->validated(); }
  std::uint64_t bytes() const override { return pinned_.data->bytes() + pinned_.index_bytes; }
  Memory memory() const override;
  std::string name() const override;
  std::shared_ptr<const void> lend() const override;

  const EntryPointer& entry() const { return pinned_.entry; }
  /// Whether its file failed, and the index has let go of that file: asking for the block again
  /// gives another copy, computes it, or says that it is lost.
  bool superseded() const noexcept { return superseded_; }

 private:
  class Loan;
  class Reader;

  void promote(Bid bid);
  /// Must be called while an exception from the file is being handled.
  [[noreturn]] void fail_reading() const;

  const std::shared_ptr<Storage> storage_;
  Pinned pinned_;  // `data` is set once it is open
  mutable PartKeeper keeper_{*storage_, pinned_};
  mutable std::atomic<std::uint64_t> used_bytes_ = 0;
  mutable std::atomic<bool> opened_file_ = false;
  mutable std::atomic<bool> superseded_ = false;
  mutable std::mutex loan_mutex_;  // guards the next
  mutable std::weak_ptr<const Loan> loan_;
};

/// The block, open; or null if it is not there. A file that fails is an error, unless the caller
/// `can_compute` the block and the index has dropped it.
std::shared_ptr<const Pin> find_block(const std::shared_ptr<Storage>& storage,
                                      const BlockAddress& address, Access access, bool can_compute);

/// The block, open, without counting as a read; or null if it is gone.
std::shared_ptr<const Pin> open_entry(const std::shared_ptr<Storage>& storage,
                                      const EntryPointer& entry);

/// Throws ErrorCode::lost.
[[noreturn]] void fail_lost(const BlockId& id);

}  // namespace colstash::detail
