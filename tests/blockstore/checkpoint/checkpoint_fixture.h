// Small datasets of numbers, in stores over a fake disk.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "blockstore/disk/failures.h"
#include "blockstore/faulty_file_system.h"
#include "colstash/saved.h"
#include "colstash/store.h"

namespace colstash::testing {

using Operation = FaultyFileSystem::Operation;
using Loss = FaultyFileSystem::Loss;
using Numbers = std::vector<std::int64_t>;

/// Numbers that no encoding shrinks, and that differ for each seed and partition.
Numbers partition_numbers(std::uint64_t seed, std::size_t partition, std::size_t rows = 5);
/// Those of all the partitions, in order.
Numbers all_numbers(std::uint64_t seed, std::size_t partitions = 3, std::size_t rows = 5);
Dataset make_numbers(Store& store, std::uint64_t seed, std::size_t partitions = 3,
                     std::size_t rows = 5);
Numbers read_numbers(const Dataset& dataset);

class CheckpointFixture : public ::testing::Test {
 protected:
  /// Has one thread, and spills to /spill.
  Store open_store(StoreOptions options = {});
  void save_numbers(const std::string& directory, std::uint64_t seed, std::size_t partitions = 3);
  /// Reads with a new store, as another process would.
  Numbers load_numbers(const std::string& directory);
  /// The paths of the files under `directory` whose names end in `suffix`, in order.
  std::vector<std::string> files_under(const std::string& directory,
                                       const std::string& suffix = "") const;
  void flip_byte(const std::string& path, std::size_t offset, std::uint8_t mask = 1) const;

  std::shared_ptr<FaultyFileSystem> files = std::make_shared<FaultyFileSystem>();
  std::mutex warnings_mutex;
  std::string warnings;
};

}  // namespace colstash::testing
