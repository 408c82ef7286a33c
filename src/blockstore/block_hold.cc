#include "blockstore/block_hold.h"

#include <utility>

#include "blockstore/fetch.h"
#include "blockstore/store_core.h"

namespace colstash::detail {

struct BlockHold::Shared {
  Shared(std::shared_ptr<StoreCore> store, EntryPointer held)
      : core(std::move(store)), entry(std::move(held)) {
    core->index().hold(*entry);
  }
  Shared(const Shared&) = delete;
  Shared& operator=(const Shared&) = delete;
  ~Shared() {
    if (!core->forked()) {
      core->index().end_hold(entry);
    }
  }

  const std::shared_ptr<StoreCore> core;
  const EntryPointer entry;
};

BlockHold::BlockHold(std::shared_ptr<StoreCore> core, std::shared_ptr<BlockEntry> entry)
    : shared_(std::make_shared<Shared>(std::move(core), std::move(entry))) {}

std::size_t BlockHold::partition() const {
  return shared_->entry->partition;
}

Block BlockHold::block() const {
  std::shared_ptr<const Pin> pin = open_entry(shared_->core, shared_->entry);
  if (!pin) {
    fail_lost(shared_->entry->id());
  }
  return Block(std::move(pin));
}

void BlockHold::back_with(std::shared_ptr<const BlockFile> file) const {
  shared_->core->index().back_with(*shared_->entry, std::move(file));
}

void BlockHold::keep() const {
  shared_->core->index().keep(*shared_->entry);
}

}  // namespace colstash::detail
