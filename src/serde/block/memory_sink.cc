#include "serde/block/memory_sink.h"

#include "serde/block/charged_buffer.h"

namespace colstash::detail {
namespace {

// The extents hold the file without its header.
class MemoryBlock final : public BlockData {
 public:
  MemoryBlock(ExtentList&& extents, Memory memory)
      : extents_(std::move(extents)), memory_(std::move(memory)) {
    extents_.finish();
  }

  void find_footer_at_end(std::size_t size) {
    footer_ = {extents_.at(extents_.size() - size), size};
  }
  void keep_footer_apart(Bytes footer) {
    footer_copy_ = std::make_unique<ChargedBuffer>(memory_);
    footer_copy_->buffer.append(footer.data(), footer.size());
    footer_ = footer_copy_->buffer.view();
  }

  Footer footer() const override { return Footer(footer_); }
  const std::byte* find(const Part& part) const override {
    return extents_.at(part.offset - kHeaderSize);
  }
  bool trusted() const override { return true; }
  std::uint64_t bytes() const override { return extents_.charged(); }
  Memory memory() const override { return memory_; }
  std::string name() const override { return "the block"; }
  void discard_before(std::uint64_t offset) const noexcept override {
    extents_.release_before(offset - kHeaderSize);
  }

 private:
  mutable ExtentList extents_;  // changed only for a sole reader, by discard_before()
  Memory memory_;
  std::unique_ptr<ChargedBuffer> footer_copy_;
  Bytes footer_;
};

}  // namespace

MemorySink::MemorySink(Memory memory) : memory_(memory), extents_(std::move(memory)) {}

void MemorySink::append(Bytes segment) {
  extents_.append(segment);
}

std::shared_ptr<const BlockData> MemorySink::finish(Bytes footer) {
  extents_.append(footer);
  auto block = std::make_shared<MemoryBlock>(std::move(extents_), memory_);
  block->find_footer_at_end(footer.size());
  return block;
}

std::shared_ptr<const BlockData> MemorySink::abandon(Bytes footer) {
  auto block = std::make_shared<MemoryBlock>(std::move(extents_), memory_);
  block->keep_footer_apart(footer);
  return block;
}

void MemorySink::drain_to(BlockSink& other) {
  for (std::uint64_t offset = 0; offset < extents_.size();) {
    const std::byte* segment = extents_.at(offset);
    const auto size = load<std::uint64_t>(segment);
    other.append({segment, size});
    offset += size;
    extents_.release_before(offset);
  }
  extents_ = ExtentList(memory_);
}

}  // namespace colstash::detail
