// Sums of plain arrays, with AVX2 where the processor has it.
#pragma once

#include <cstdint>
#include <span>

namespace persist_count {

std::int64_t sum_of(std::span<const std::int32_t> values);
double sum_of(std::span<const double> values);

}  // namespace persist_count
