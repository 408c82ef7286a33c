// What the hand-written baselines share.
//
// They have every advantage that hand-written code can have. Each knows its record type and an
// upper bound on its size, so it writes straight into huge pages with no check for room, keeps no
// budget and computes no checksum. Each rebuilds into one reused record, and keeps its row count.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "contender.h"
#include "parallel.h"

namespace persist_count {

/// Fresh address space, on huge pages where the system allows. Only what is touched takes memory.
class Pages {
 public:
  explicit Pages(std::size_t bytes);
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages();

  template <class T>
  T* as() const {
    return static_cast<T*>(aligned_);
  }

 private:
  std::size_t size_;
  void* mapping_;
  void* aligned_;
};

/// A record that is rebuilt across two cache lines takes half as long again.
inline constexpr std::size_t kCacheLine = 64;

/// More than any string of any workload.
inline constexpr std::size_t kLongestString = 24;

/// Copies the first and last Word of `size` bytes, which may overlap.
template <class Word>
void copy_words(char* target, const char* source, std::size_t size) {
  Word first;
  Word last;
  std::memcpy(&first, source, sizeof(Word));
  std::memcpy(&last, source + size - sizeof(Word), sizeof(Word));
  std::memcpy(target, &first, sizeof(Word));
  std::memcpy(target + size - sizeof(Word), &last, sizeof(Word));
}

/// A memcpy that makes no call for 2 to 16 bytes. Returns the end of the copy.
[[gnu::always_inline]] inline char* copy_text(char* target, const char* source, std::size_t size) {
  if (size >= 8 && size <= 16) [[likely]] {
    copy_words<std::uint64_t>(target, source, size);
  } else if (size >= 4 && size < 8) {
    copy_words<std::uint32_t>(target, source, size);
  } else if (size >= 2 && size < 4) {
    copy_words<std::uint16_t>(target, source, size);
  } else {
    std::memcpy(target, source, size);
  }
  return target + size;
}

/// Unlike std::string::assign, this makes no call when the length stays the same.
[[gnu::always_inline]] inline void assign_text(std::string& target, const char* source,
                                               std::size_t size) {
  if (target.size() == size) {
    copy_text(target.data(), source, size);
  } else {
    target.assign(source, size);
  }
}

/// The Animal that `pet` holds, which is a new one only if it held the other kind.
template <class Animal>
Animal& become(Pet& pet) {
  Animal* animal = std::get_if<Animal>(&pet);
  return animal != nullptr ? *animal : pet.emplace<Animal>();
}

/// Keeps a Partition for each partition of the plan. One is built from its Rows, and has
/// for_each(visit), sum(), size() and bytes().
template <class Partition>
class Baseline : public RecordPasses<Baseline<Partition>> {
 public:
  explicit Baseline(const Plan& plan) : plan_(plan), partitions_(plan.partitions()) {}

  template <class Visit>
  void for_each(std::size_t partition, Visit&& visit) {
    partitions_[partition]->for_each(visit);
  }

  std::uint64_t count() override {
    if (!partitions_.front()) {
      for_each_partition(plan_, [this](std::size_t partition) {
        partitions_[partition].emplace(plan_.partition(partition));
      });
    }
    std::uint64_t rows = 0;
    for (const std::optional<Partition>& partition : partitions_) {
      rows += partition->size();
    }
    return rows;
  }

  Sum sum(std::size_t partition) override { return partitions_[partition]->sum(); }
  std::uint64_t bytes(std::size_t partition) override { return partitions_[partition]->bytes(); }

 private:
  const Plan& plan_;
  std::vector<std::optional<Partition>> partitions_;
};

}  // namespace persist_count
