#include "blockstore/index/kept_parts.h"

#include <algorithm>
#include <utility>

#include "memory/extent_list.h"
#include "memory/refusals.h"
#include "memory/size_classes.h"

namespace colstash::detail {
namespace {

// What a part takes in the table, with its bucket and malloc's header.
constexpr std::uint64_t kBytesPerEntry = 64;

}  // namespace

class KeptParts::Copy {
 public:
  Copy(Bytes bytes, std::uint64_t bookkeeping, const Memory& memory)
      : extents_(memory), manager_(*memory.manager), bookkeeping_(bookkeeping + sizeof(Copy)) {
    extents_.append(bytes);
    extents_.finish();
    if (!manager_.reserve(bookkeeping_)) {
      fail_over_budget(manager_, bookkeeping_);
    }
  }
  Copy(const Copy&) = delete;
  Copy& operator=(const Copy&) = delete;
  ~Copy() { manager_.release(bookkeeping_); }

  const std::byte* data() const { return extents_.at(0); }
  std::uint64_t charged() const { return extents_.charged() + bookkeeping_; }

 private:
  ExtentList extents_;
  MemoryManager& manager_;
  std::uint64_t bookkeeping_;
};

KeptParts::KeptParts(const BlockData& opened, Memory memory)
    : memory_(std::move(memory)),
      name_(opened.name()),
      trusted_(opened.trusted()),
      validated_(opened.validated()) {
  const Bytes footer = opened.footer().bytes();
  copies_.push_back(std::make_unique<Copy>(footer, sizeof(KeptParts) + name_.size(), memory_));
  footer_ = {copies_[0]->data(), footer.size()};
  charged_ = copies_[0]->charged();
}

KeptParts::~KeptParts() = default;

std::uint64_t KeptParts::cost_of(std::span<const Part> parts) {
  return class_size(total_size(parts) + Buffer::kPadding) + parts.size() * kBytesPerEntry;
}

void KeptParts::add(std::span<const Part> parts, const std::byte* bytes) {
  auto copy = std::make_unique<const Copy>(Bytes(bytes, total_size(parts)),
                                           parts.size() * kBytesPerEntry, memory_);
  const std::lock_guard lock(mutex_);
  if (std::ranges::all_of(parts, [&](const Part& part) { return parts_.contains(part.offset); })) {
    return;  // another reader was quicker
  }
  const std::byte* next = copy->data();
  charged_ += copy->charged();
  copies_.push_back(std::move(copy));
  for (const Part& part : parts) {
    if (parts_.emplace(part.offset, Bytes(next, part.size)).second) {
      stored_bytes_ += part.size;
    }
    next += part.size;
  }
}

const std::byte* KeptParts::find(const Part& part) const {
  const std::lock_guard lock(mutex_);
  const auto found = parts_.find(part.offset);
  return found != parts_.end() && found->second.size() == part.size ? found->second.data()
                                                                    : nullptr;
}

}  // namespace colstash::detail
