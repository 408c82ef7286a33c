#include "serde/block/hosted_block.h"

#include <utility>

namespace colstash::detail {
namespace {

class AnnouncingSource final : public PartSource {
 public:
  explicit AnnouncingSource(std::unique_ptr<PartSource> file) : file_(std::move(file)) {}

  void read(std::span<const Part> parts, std::byte* out) override {
    file_->will_read(parts);
    file_->read(parts, out);
  }
  void will_read(std::span<const Part> parts) override { file_->will_read(parts); }

 private:
  std::unique_ptr<PartSource> file_;
};

class HostedBlock final : public BlockData {
 public:
  explicit HostedBlock(std::shared_ptr<const BlockData> stored) : stored_(std::move(stored)) {}

  Footer footer() const override { return stored_->footer(); }
  std::unique_ptr<PartSource> open_parts() const override {
    return std::make_unique<AnnouncingSource>(stored_->open_parts());
  }
  bool trusted() const override { return stored_->trusted(); }
  std::uint64_t bytes() const override { return stored_->bytes(); }
  Memory memory() const override { return stored_->memory(); }
  std::string name() const override { return stored_->name(); }

 private:
  std::shared_ptr<const BlockData> stored_;
};

}  // namespace

Block open_hosted_block(std::shared_ptr<const ByteStore> file, std::string name, Memory memory) {
  return block_of(std::make_shared<HostedBlock>(
      open_block_data([kept = std::move(file)] { return kept; }, std::move(name), Origin::outside,
                      std::move(memory))));
}

}  // namespace colstash::detail
