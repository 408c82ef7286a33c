// Reads what bins.cc writes.
#pragma once

#include "serde/encodings/numbers/encoding.h"

namespace colstash::detail::numbers {

/// A fork stores how many of its bits are set before every multiple of this.
inline constexpr std::size_t kBitsPerRank = 8192;

constexpr std::size_t ranks_in(std::size_t bits) {
  return (bits - 1) / kBitsPerRank;
}

std::unique_ptr<NumberDecoder> open_bins(ByteReader& payload, Shape shape,
                                         const DecodeOptions& options);

}  // namespace colstash::detail::numbers
