// What one run of persist-count does.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>

#include "colstash/store_options.h"

namespace persist_count {

/// The rows from `begin` up to `end`.
struct Rows {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  std::uint64_t size() const { return end - begin; }
};

struct Plan {
  static constexpr std::uint64_t kPartitionRows = 8'000'000;

  std::string workload = "person";
  Rows rows;
  std::size_t threads = 1;
  std::size_t rounds = 1;
  std::uint64_t memory_limit = 0;
  colstash::Level level = colstash::Level::memory_and_disk;
  std::string allocator;
  std::string save_directory;

  /// As many for each thread.
  std::size_t partitions() const {
    return threads * (1 + ((rows.size() - 1) / (threads * kPartitionRows)));
  }

  Rows partition(std::size_t index) const { return {start_of(index), start_of(index + 1)}; }

 private:
  std::uint64_t start_of(std::uint64_t index) const {
    const std::uint64_t count = partitions();
    return rows.begin + (index * (rows.size() / count)) + std::min(index, rows.size() % count);
  }
};

}  // namespace persist_count
