// Times each built-in allocator, beside the C library's, at what a store asks of one.
#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <limits>
#include <new>
#include <vector>

#include "colstash/memory.h"

namespace {

constexpr int kRounds = 5;

class Malloc final : public colstash::Allocator {
 public:
  std::string_view name() const noexcept override { return "malloc"; }
  void* allocate(std::size_t bytes) noexcept override {
    return std::aligned_alloc(kAlignment, bytes);
  }
  void deallocate(void* memory, std::size_t /*bytes*/) noexcept override { std::free(memory); }
  std::size_t footprint(std::size_t bytes) const noexcept override { return bytes; }
};

/// `repeats` times: allocate and fill `count` buffers of `bytes`, then free them all.
struct Workload {
  const char* name;
  std::size_t bytes;
  std::size_t count;
  std::size_t repeats;
};

constexpr std::array<Workload, 5> kWorkloads{{
    {"tiny blocks, 384 B", 384, 200'000, 1},
    {"small blocks, 64 KiB", 64 << 10, 1000, 1},
    {"extents, 2 MiB", 2 << 20, 64, 1},
    {"extents, 8 MiB", 8 << 20, 16, 1},
    {"scratch, 256 KiB", 256 << 10, 8, 100},
}};

double cpu_seconds(colstash::Allocator& allocator, const Workload& workload) {
  std::vector<void*> buffers(workload.count);
  const std::clock_t start = std::clock();
  for (std::size_t repeat = 0; repeat < workload.repeats; ++repeat) {
    for (void*& buffer : buffers) {
      buffer = allocator.allocate(workload.bytes);
      if (buffer == nullptr) {
        throw std::bad_alloc();
      }
      std::memset(buffer, 1, workload.bytes);
    }
    for (void* buffer : buffers) {
      allocator.deallocate(buffer, workload.bytes);
    }
  }
  allocator.trim();
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

}  // namespace

int main() {
  std::vector<std::shared_ptr<colstash::Allocator>> allocators;
  for (const std::string& name : colstash::allocator_names()) {
    allocators.push_back(colstash::make_allocator(name));
  }
  allocators.push_back(std::make_shared<Malloc>());

  std::printf("Allocate, fill and free: GB per CPU second, best of %d\n%-22s", kRounds, "");
  for (const auto& allocator : allocators) {
    std::printf("%10s", std::string(allocator->name()).c_str());
  }
  for (const Workload& workload : kWorkloads) {
    std::vector<double> best(allocators.size(), std::numeric_limits<double>::infinity());
    for (int round = 0; round < kRounds; ++round) {
      for (std::size_t index = 0; index < allocators.size(); ++index) {
        best[index] = std::min(best[index], cpu_seconds(*allocators[index], workload));
      }
    }
    std::printf("\n%-22s", workload.name);
    const auto bytes = static_cast<double>(workload.bytes * workload.count * workload.repeats);
    for (const double seconds : best) {
      std::printf("%10.2f", bytes / seconds / 1e9);
    }
  }
  std::printf("\n");
}
