// What is in memory of a block that is on disk.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "serde/block/block_data.h"

namespace colstash::detail {

/// The block's footer, and the parts that reads keep asking for. It only grows, and is evicted
/// whole. Every method may be called from any thread. Those that take memory may call the host, and
/// throw ErrorCode::over_budget or out_of_memory, having kept nothing.
class KeptParts final : public BlockData {
 public:
  /// Copies the footer. `memory` must have a manager.
  KeptParts(const BlockData& opened, Memory memory);
  ~KeptParts() override;

  /// About what add() would be charged.
  static std::uint64_t cost_of(std::span<const Part> parts);
  /// Copies parts that are end to end at `bytes`.
  void add(std::span<const Part> parts, const std::byte* bytes);
  /// Of the parts themselves.
  std::uint64_t stored_bytes() const { return stored_bytes_; }
  /// Of the footer, the parts and the table of them.
  std::uint64_t charged() const { return charged_; }

  Footer footer() const override { return Footer(footer_); }
  const std::byte* find(const Part& part) const override;
  bool trusted() const override { return trusted_; }
  std::shared_ptr<ValidationRecord> validated() const override { return validated_; }
  std::uint64_t bytes() const override { return footer().file_size(); }
  Memory memory() const override { return memory_; }
  std::string name() const override { return name_; }

 private:
  class Copy;

  const Memory memory_;
  const std::string name_;
  const bool trusted_;
  const std::shared_ptr<ValidationRecord> validated_;
  Bytes footer_;
  std::atomic<std::uint64_t> stored_bytes_ = 0;
  std::atomic<std::uint64_t> charged_ = 0;

  mutable std::mutex mutex_;  // guards the rest
  std::vector<std::unique_ptr<const Copy>> copies_;
  std::unordered_map<std::uint64_t, Bytes> parts_;  // by offset
};

}  // namespace colstash::detail
