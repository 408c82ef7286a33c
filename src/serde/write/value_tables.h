// What a writer remembers of the long values in its earlier chunks. Both tables are charged, and
// forget rather than outgrow the size that they are given.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "colstash/detail/buffer.h"
#include "serde/write/fingerprint.h"

namespace colstash::detail {

/// Guesses, quickly, whether a value has come before. It may be wrong either way, but it gives the
/// same answers on every run.
class SeenValues {
 public:
  /// Goes on with what is in `tags`, which must outlive it, and may grow that to `most_bytes`.
  SeenValues(Buffer& tags, std::size_t most_bytes);

  /// Notes a value of a column, and returns whether it seems to have been noted already.
  bool add(std::uint64_t column, std::string_view value);

 private:
  Buffer& tags_;  // a power of two of u32s, each some bits of the last hash that led to it
};

/// Where a shared value is stored.
struct ValuePlace {
  std::uint32_t segment = 0;
  std::uint32_t position = 0;
};

/// Finds the values that have been shared, by their fingerprints.
class StoredValues {
 public:
  explicit StoredValues(Reservation* reservation) : slots_(reservation) {}

  std::optional<ValuePlace> find(const Fingerprint& value) const;
  /// Grows within `most_bytes`, or else forgets everything. Returns how many of the
  /// `count` values may now be put.
  std::size_t make_room(std::size_t count, std::size_t most_bytes);
  void put(const Fingerprint& value, ValuePlace place);
  void reset() noexcept;

 private:
  struct Slot {
    Fingerprint value{};
    ValuePlace place{kEmpty, 0};
  };
  static constexpr std::uint32_t kEmpty = ~std::uint32_t{0};

  std::size_t slot_count() const { return slots_.size() / sizeof(Slot); }
  std::size_t slot_of(const Fingerprint& value) const;
  void clear(std::size_t slots);

  Buffer slots_;  // a power of two of them
  std::size_t count_ = 0;
};

}  // namespace colstash::detail
