// Reads what bins.cc writes.
#pragma once

#include "serde/encodings/numbers/bin_kernels.h"
#include "serde/encodings/numbers/encoding.h"

namespace colstash::detail::numbers {

constexpr std::size_t ranks_in(std::size_t bits) {
  return (bits - 1) / kBitsPerRank;
}

std::unique_ptr<NumberDecoder> open_bins(ByteReader& payload, Shape shape,
                                         const DecodeOptions& options);

}  // namespace colstash::detail::numbers
