#include "blockstore/cache/pin.h"

#include <algorithm>
#include <utility>

#include "blockstore/tasks/work_timer.h"
#include "serde/block/memory_sink.h"

namespace colstash::detail {
namespace {

// Exported arrays may keep this share of the budget pinned. Beyond it they get copies.
constexpr std::uint64_t kLoansInLimit = 4;

std::uint64_t largest_segment(const Footer& footer) {
  std::uint64_t largest = 0;
  for (const SegmentEntry& segment : footer.segments()) {
    largest = std::max(largest, segment.size);
  }
  return largest;
}

}  // namespace

class Pin::Loan {
 public:
  Loan(std::shared_ptr<Storage> storage, std::uint64_t bytes)
      : storage_(std::move(storage)), bytes_(bytes), total_(storage_->ledger().lent += bytes) {}
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() { storage_->ledger().lent -= bytes_; }

  /// What was lent in all, once this was.
  std::uint64_t total() const { return total_; }

 private:
  std::shared_ptr<Storage> storage_;
  std::uint64_t bytes_;
  std::uint64_t total_;
};

// Tells the pin of what is read, and of what fails.
class Pin::Reader final : public PartSource {
 public:
  Reader(const Pin& pin, std::shared_ptr<const BlockData> file)
      : pin_(pin), file_(std::move(file)), parts_(file_->open_parts()) {}

  void read(std::span<const Part> parts, std::byte* out) override {
    try {
      parts_->read(parts, out);
    } catch (const Error&) {
      pin_.fail_reading();
    }
    if (pin_.pinned_.narrow_since != 0) {
      pin_.keeper_.offer(*file_, parts, out);
    }
  }
  void will_read(std::span<const Part> parts) override { parts_->will_read(parts); }

 private:
  const Pin& pin_;
  std::shared_ptr<const BlockData> file_;
  std::unique_ptr<PartSource> parts_;
};

Pin::Pin(std::shared_ptr<Storage> storage, Pinned pinned) noexcept
    : storage_(std::move(storage)), pinned_(std::move(pinned)) {}

Pin::~Pin() {
  if (storage_->forked()) {
    return;
  }
  try {
    if (pinned_.promotion) {
      storage_->cache().end_promotion(pinned_, nullptr, {});
    }
    pinned_.data.reset();
    pinned_.file.reset();
    pinned_.parts.reset();
    storage_->cache().unpin(pinned_, keeper_.finish(used_bytes_), opened_file_);
    storage_->evictor().enforce_limit(Purpose::host_request);
  } catch (const std::exception& error) {
    storage_->warn(error.what());
  }
}

void Pin::open() {
  if (pinned_.data) {
    return;
  }
  try {
    pinned_.data =
        pinned_.parts ? pinned_.parts : pinned_.file->open(name(), storage_->reader_memory());
    if (pinned_.promotion) {
      promote(*pinned_.promotion);
    }
  } catch (const Error&) {
    fail_reading();
  }
}

// Only what is worth less than this block may make way for it.
void Pin::promote(Bid bid) {
  std::shared_ptr<const BlockData> copy;
  std::chrono::nanoseconds time{};
  // Each segment passes through a buffer, for which the headroom may be too small.
  const std::uint64_t in_passing = largest_segment(footer()) / 2 * 3;
  const std::uint64_t extra =
      in_passing - std::min(in_passing, storage_->ledger().idle_usual_headroom());
  storage_->evictor().promote(pinned_.file->size() + extra, bid, [&] {
    const WorkTimer timer;
    MemorySink sink(storage_->block_memory());
    // The pin itself, which finds the parts that are in memory already. It outlives the handle.
    copy = copy_block(block_of({std::shared_ptr<void>(), this}), sink);
    time = timer.elapsed();
  });
  pinned_.promotion.reset();
  pinned_.index_bytes = storage_->cache().end_promotion(pinned_, copy, time);
  if (copy) {
    pinned_.data = std::move(copy);
    pinned_.file.reset();
    pinned_.parts.reset();
  }
}

std::unique_ptr<PartSource> Pin::open_parts() const {
  opened_file_ = true;
  try {
    return std::make_unique<Reader>(
        *this,
        pinned_.parts ? pinned_.file->open(name(), storage_->reader_memory()) : pinned_.data);
  } catch (const Error&) {
    fail_reading();
  }
}

void Pin::fail_reading() const {
  try {
    throw;
  } catch (const Error& error) {
    const bool damaged = error.code() == ErrorCode::corrupt;
    if ((damaged || error.code() == ErrorCode::io) && !storage_->forked() &&
        storage_->cache().report_failure(pinned_.entry, *pinned_.file, damaged)) {
      superseded_ = true;
    }
    if (std::string_view(error.what()).find(name()) != std::string_view::npos) {
      throw;
    }
    fail(error, name(), ": ", error.what());
  }
}

Memory Pin::memory() const {
  return storage_->reader_memory();
}

std::string Pin::name() const {
  // A saved file's errors must give its path.
  if (pinned_.data && pinned_.file && pinned_.file->saved()) {
    return pinned_.data->name();
  }
  return block_name(pinned_.entry->id());
}

std::shared_ptr<const void> Pin::lend() const {
  if (pinned_.file) {
    return nullptr;
  }
  const std::uint64_t allowed = storage_->ledger().limit() / kLoansInLimit;
  const std::lock_guard lock(loan_mutex_);
  std::shared_ptr<const Loan> loan = loan_.lock();
  if (!loan) {
    loan = std::make_shared<Loan>(storage_, bytes());
    if (loan->total() > allowed) {
      return nullptr;
    }
    loan_ = loan;
  }
  return loan;
}

std::shared_ptr<const Pin> find_block(const std::shared_ptr<Storage>& storage,
                                      const BlockAddress& address, Access access,
                                      bool can_compute) {
  while (true) {
    Pinned pinned = storage->cache().pin(address, access);
    if (!pinned.entry) {
      return nullptr;
    }
    const auto pin = std::make_shared<Pin>(storage, std::move(pinned));
    try {
      pin->open();
      return pin;
    } catch (const Error&) {
      if (!pin->superseded() || (!can_compute && !storage->cache().contains(address))) {
        throw;
      }
    }
  }
}

std::shared_ptr<const Pin> open_entry(const std::shared_ptr<Storage>& storage,
                                      const EntryPointer& entry) {
  storage->check_open();
  Pinned pinned = storage->cache().pin(entry);
  if (!pinned.entry) {
    return nullptr;
  }
  const auto pin = std::make_shared<Pin>(storage, std::move(pinned));
  pin->open();
  return pin;
}

void fail_lost(const BlockId& id) {
  fail(ErrorCode::lost, block_name(id),
       " is not in the store, and there is no function to compute it: it was evicted, damaged, "
       "removed or never put; store it again, at the level memory_and_disk if it must last");
}

}  // namespace colstash::detail
