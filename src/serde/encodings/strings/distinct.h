// Numbers the distinct values of a stream.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "serde/encodings/strings.h"

namespace colstash::detail::strings {

using Code = std::uint16_t;

/// One code is kept back to mark the empty slots of the hash table.
inline constexpr std::size_t kMaxEntries = 65535;

class Distinct {
 public:
  explicit Distinct(Reservation* scratch) : codes_(scratch), firsts_(scratch) {}

  /// False if there are more than kMaxEntries distinct values, or if their hashes collide so
  /// often that finding them would be slow.
  bool find(const Strings& strings);

  /// For each value. Codes count up from zero in order of first appearance.
  std::span<Code> codes() { return {codes_.data<Code>(), codes_.size() / sizeof(Code)}; }
  /// For each code, the position where it first appears.
  std::span<const std::uint32_t> firsts() const { return firsts_.view<std::uint32_t>(); }

 private:
  Buffer codes_;
  Buffer firsts_;
};

}  // namespace colstash::detail::strings
