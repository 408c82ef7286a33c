#include "blockstore/write/block_write.h"

#include <algorithm>
#include <utility>

#include "serde/column/internals.h"
#include "serde/read/block_scan.h"

namespace colstash::detail {
namespace {

class StagingMemory final : public WorkingMemory {
 public:
  explicit StagingMemory(std::shared_ptr<SpillingSink> pending)
      : WorkingMemory(pending->storage()->evictor(), pending->storage()->ledger()),
        pending_(std::move(pending)) {}

  bool reserve(std::uint64_t bytes) override {
    return reserve_by(bytes, pending_->staging_claim(bytes));
  }
  // A writer works in about an eighth of what this says. So however many there are, they work in a
  // sixteenth of the budget together, which is the headroom. Only very wide tables take more.
  std::uint64_t limit() const noexcept override {
    return WorkingMemory::limit() / (2 * std::max<std::size_t>(1, pending_->storage()->writers()));
  }

 private:
  std::shared_ptr<SpillingSink> pending_;
};

}  // namespace

class BlockWrite::Sink final : public BlockSink {
 public:
  explicit Sink(BlockWrite& write) : write_(write) {}

  void append(Bytes segment) override {
    const std::uint64_t rows = write_.writer_->rows();
    const std::uint64_t new_rows = rows - std::exchange(write_.rows_, rows);
    write_.outlook().rows += new_rows;
    if (!write_.pending_->plan().computed) {
      write_.watch_.add(new_rows, segment.size());
    }
    write_.watch_.check();
    write_.pending_->append(segment);
  }
  std::shared_ptr<const BlockData> finish(Bytes footer) override {
    return write_.pending_->finish(footer);
  }
  std::shared_ptr<const BlockData> abandon(Bytes footer) override {
    return write_.pending_->abandon(footer);
  }
  bool unbounded() const override { return write_.pending_->unbounded(); }
  SharingNotes* sharing_notes() override { return write_.notes_; }

 private:
  BlockWrite& write_;
};

BlockWrite::BlockWrite(std::shared_ptr<Storage> storage, WritePlan plan, Schema schema,
                       CallWatch watch, ChunkLimits limits, SharingNotes* notes)
    : pending_(std::make_shared<SpillingSink>(std::move(storage), std::move(plan))),
      watch_(std::move(watch)),
      notes_(notes) {
  Storage& store = *pending_->storage();
  const Memory staging{std::make_shared<StagingMemory>(pending_), store.options().allocator};
  writer_ = Internals::make<BlockWriter>(std::move(schema), staging, limits,
                                         std::make_unique<Sink>(*this));
  ++store.writers();
}

BlockWrite::~BlockWrite() {
  end();
}

void BlockWrite::end() {
  if (writer_) {
    rows_ = writer_->rows();
    writer_.reset();
    --pending_->storage()->writers();
  }
}

BlockWriter& BlockWrite::writer() {
  if (!writer_) {
    fail(ErrorCode::invalid_argument, "the writer of ", block_name(pending_->plan().address.id),
         " has already been committed or taken back");
  }
  return *writer_;
}

PutStatus BlockWrite::commit() {
  Storage& storage = *pending_->storage();
  storage.check_open();
  // A lone block's size is known now.
  if (!pending_->plan().address.dataset || pending_->plan().computed) {
    outlook().expected_rows = writer().rows();
  }
  BlockWriter& rows = writer();
  if (pending_->redundant()) {
    end();
    return PutStatus::already_stored;
  }
  // Refuses a name that takes no puts, while the rows can still be taken back.
  storage.cache().history(pending_->plan().address);
  const std::optional<Block> block = rows.finish();
  if (!block) {
    if (pending_->redundant()) {  // since it was last asked
      end();
      return PutStatus::already_stored;
    }
    if (pending_->unbounded()) {
      fail_to_fit(storage, block_name(pending_->plan().address.id));
    }
    return PutStatus::did_not_fit;
  }
  end();
  rows_ = block->count();
  Pinned pinned;
  try {
    pinned = pending_->publish(data_of(*block), schema_to_merge(data_of(*block)->footer()));
  } catch (const Error&) {
    if (!pending_->refused()) {
      throw;
    }
    if (pending_->redundant()) {
      return PutStatus::already_stored;
    }
    unpublished_ = block;
    return PutStatus::did_not_fit;
  }
  if (!pinned.entry) {
    return PutStatus::already_stored;
  }
  if (!pinned.data && pending_->plan().computed) {
    pinned.data = data_of(*block);  // saves opening the file again
  }
  pin_ = std::make_shared<Pin>(pending_->storage(), std::move(pinned));
  return PutStatus::stored;
}

Scan BlockWrite::take_back() {
  if (const std::optional<Block> block = std::exchange(unpublished_, std::nullopt)) {
    return scan_of(scan_as_written(*block, false));
  }
  Scan rows = std::move(writer()).take_back();
  end();
  return rows;
}

void BlockWrite::set_aside() {
  unpublished_ = writer().finish();
  if (!unpublished_) {
    fail_to_fit(*pending_->storage(), block_name(pending_->plan().address.id));
  }
  end();
}

void fail_to_fit(const Storage& storage, const std::string& what) {
  fail(ErrorCode::over_budget, what, " does not fit in the memory limit of ",
       format_size(storage.ledger().limit()),
       "; use the level memory_and_disk, raise the limit, or release other data");
}

}  // namespace colstash::detail
