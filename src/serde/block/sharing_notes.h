// What the writers of a dataset's partitions, one after another, learn of its long values.
#pragma once

#include <cstdint>
#include <utility>

#include "serde/block/charged_buffer.h"

namespace colstash::detail {

/// Under a small budget a partition may end before any of its values has come again. These notes
/// let the next one see that they do, and tell whoever cuts the partitions.
struct SharingNotes {
  explicit SharingNotes(Memory memory) : seen(std::move(memory)) {}

  void forget() noexcept {
    seen.buffer.reset();
    seen.reservation.trim();
  }

  ChargedBuffer seen;              ///< For SeenValues.
  std::uint64_t shared_bytes = 0;  ///< Each segment of shared values adds its size.
};

}  // namespace colstash::detail
