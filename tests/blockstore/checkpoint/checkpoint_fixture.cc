#include "blockstore/checkpoint/checkpoint_fixture.h"

#include <utility>

namespace colstash::testing {

Numbers partition_numbers(std::uint64_t seed, std::size_t partition, std::size_t rows) {
  std::uint64_t bits = seed * 1000 + partition;
  Numbers numbers(rows);
  for (std::int64_t& number : numbers) {
    bits = (bits ^ (bits >> 29)) * 0xBF58476D1CE4E5B9U + 1;
    number = static_cast<std::int64_t>(bits);
  }
  return numbers;
}

Numbers all_numbers(std::uint64_t seed, std::size_t partitions, std::size_t rows) {
  Numbers all;
  for (std::size_t partition = 0; partition < partitions; ++partition) {
    const Numbers numbers = partition_numbers(seed, partition, rows);
    all.insert(all.end(), numbers.begin(), numbers.end());
  }
  return all;
}

Dataset make_numbers(Store& store, std::uint64_t seed, std::size_t partitions, std::size_t rows) {
  return store.dataset<std::int64_t>(
      detail::message("numbers-", seed), partitions,
      [=](std::size_t partition) { return partition_numbers(seed, partition, rows); });
}

Numbers read_numbers(const Dataset& dataset) {
  Numbers numbers;
  for (const std::int64_t number : dataset.records<std::int64_t>()) {
    numbers.push_back(number);
  }
  EXPECT_EQ(dataset.count(), numbers.size());
  return numbers;
}

Store CheckpointFixture::open_store(StoreOptions options) {
  options.memory_limit = options.memory_limit != 0 ? options.memory_limit : 64U << 20;
  options.threads = options.threads != 0 ? options.threads : 1;
  options.spill_dir = "/spill";
  options.file_system = files;
  options.on_warning = [this](std::string_view text) {
    const std::scoped_lock lock(warnings_mutex);
    warnings += text;
  };
  return Store(std::move(options));
}

void CheckpointFixture::save_numbers(const std::string& directory, std::uint64_t seed,
                                     std::size_t partitions) {
  Store store = open_store();
  make_numbers(store, seed, partitions).save(directory);
}

Numbers CheckpointFixture::load_numbers(const std::string& directory) {
  Store store = open_store();
  return read_numbers(store.load(directory));
}

std::vector<std::string> CheckpointFixture::files_under(const std::string& directory,
                                                        const std::string& suffix) const {
  std::vector<std::string> paths = files->files();
  std::erase_if(paths, [&](const std::string& path) {
    return !path.starts_with(directory + "/") || !path.ends_with(suffix);
  });
  return paths;
}

void CheckpointFixture::flip_byte(const std::string& path, std::size_t offset,
                                  std::uint8_t mask) const {
  std::vector<std::byte> bytes = files->contents(path);
  bytes.at(offset) ^= std::byte{mask};
  files->overwrite(path, std::move(bytes));
}

}  // namespace colstash::testing
