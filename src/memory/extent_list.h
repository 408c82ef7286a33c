// The memory of one block: an append-only run of bytes, kept in extents that growth never moves.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "colstash/memory.h"

namespace colstash::detail {

/// Filled by one thread; after finish(), read by many.
class ExtentList {
 public:
  explicit ExtentList(Memory memory);
  ExtentList(ExtentList&& other) noexcept;
  ExtentList& operator=(ExtentList&& other) noexcept;
  ~ExtentList();

  /// Reserves, allocates, then copies a piece whose size is a multiple of 8. The copy is
  /// contiguous, 8-byte aligned and followed by Buffer::kPadding readable bytes. Throws
  /// ErrorCode::over_budget or ErrorCode::out_of_memory, having changed nothing.
  void append(std::span<const std::byte> piece);
  /// Gives back unused room, so that padding is under 1% or one small page. This may move
  /// pieces, so call at() again. Nothing may be appended afterwards.
  void finish() noexcept;

  /// The piece that begins `offset` bytes after the first.
  const std::byte* at(std::uint64_t offset) const noexcept;
  /// Frees the extents that end at or before `offset`.
  void release_before(std::uint64_t offset) noexcept;

  /// Bytes appended.
  std::uint64_t size() const noexcept;
  /// Bytes that the budget is charged now, this object's own bookkeeping included.
  std::uint64_t charged() const noexcept;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace colstash::detail
