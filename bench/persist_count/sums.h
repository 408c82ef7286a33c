// Sums of plain arrays, with AVX2 where the processor has it.
#pragma once

#include <cstdint>
#include <span>
#include <variant>

#include "workloads.h"

namespace persist_count {

std::int64_t sum_of(std::span<const std::int32_t> values);
double sum_of(std::span<const double> values);

/// What a record adds to its workload's sum.
inline std::int64_t summand(const Person& person) {
  return person.age;
}

inline double summand(const colstash::DenseVector& vector) {
  return sum_of(vector.values);
}

inline std::int64_t summand(const Pet& pet) {
  return std::visit([](const auto& animal) { return animal.age; }, pet);
}

}  // namespace persist_count
