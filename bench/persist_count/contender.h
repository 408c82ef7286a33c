// One way of keeping the records: colstash, a baseline, or not at all.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "plan.h"
#include "workloads.h"

namespace persist_count {

/// Wide enough to hold a 64-bit sum of integers exactly.
using Sum = long double;

/// The methods that take a partition are called from several threads, for different partitions.
class Contender {
 public:
  virtual ~Contender() = default;

  /// The first call computes and stores every record. Later ones read metadata.
  virtual std::uint64_t count() = 0;
  /// Builds every record in turn, and returns how many there were.
  virtual std::uint64_t rebuild(std::size_t partition) = 0;
  virtual Sum sum(std::size_t partition) = 0;
  virtual std::uint64_t checksum(std::size_t partition) = 0;
  virtual std::uint64_t bytes(std::size_t partition) = 0;

  /// Blocks that were spilled or dropped, which slows every pass.
  virtual std::uint64_t blocks_not_in_memory() { return 0; }
  virtual void save(const std::string& /*directory*/) {}
};

/// Gives Derived both passes over its records, from its `for_each(partition, visit)`.
template <class Derived>
class RecordPasses : public Contender {
 public:
  std::uint64_t rebuild(std::size_t partition) final {
    std::uint64_t rows = 0;
    static_cast<Derived*>(this)->for_each(partition, [&rows](const auto& record) {
      // The compiler must take it that the whole record is read here, at no cost.
      asm volatile("" : : "r"(&record) : "memory");
      ++rows;
    });
    return rows;
  }

  std::uint64_t checksum(std::size_t partition) final {
    Checksum result;
    static_cast<Derived*>(this)->for_each(partition, result);
    return result.value();
  }
};

using MakeContender = std::unique_ptr<Contender>(const Plan& plan);

/// Keeps nothing, and generates the records again for each pass.
MakeContender make_source;
MakeContender make_colstash;
MakeContender make_std_vector;
MakeContender make_cereal;
MakeContender make_named_rows;
MakeContender make_numbered_rows;
MakeContender make_plain_columns;

}  // namespace persist_count
