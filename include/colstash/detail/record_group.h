// Taking a few records from a range before any of them is written.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <new>
#include <ranges>
#include <span>

#include "colstash/detail/stager.h"
#include "colstash/records.h"

namespace colstash::detail {

inline constexpr std::size_t kGroupBytes = 4096;

/// A range that makes each record anew, in a form that its next step cannot change.
template <class Range, class T>
concept MakesFlatRecords =
    std::ranges::forward_range<Range> && std::same_as<std::ranges::range_reference_t<Range>, T> &&
    CheckedCodec<T>::flat() && sizeof(T) <= kGroupBytes / 8;

/// Records that are written a field at a time, with one check for room. By then the stores that
/// made their strings have also ended, which a copy made at once would have to wait for.
template <class T>
class RecordGroup {
 public:
  RecordGroup() {}  // leaves the records unmade
  RecordGroup(const RecordGroup&) = delete;
  RecordGroup& operator=(const RecordGroup&) = delete;
  ~RecordGroup() { std::destroy_n(records_, size_); }

  /// Writes the records from `position` on. If the writer refuses one it returns false, and those
  /// before `position` that it did not take are left for next().
  template <class Iterator, class Sentinel>
  [[gnu::always_inline]] bool feed(BlockWriter& writer, Iterator& position, const Sentinel& end) {
    std::size_t singly = 0;
    while (position != end) {
      const std::size_t index = size_;
      const T& record = *::new (static_cast<void*>(records_ + index)) T(*position);
      size_ = index + 1;
      ++position;
      if (singly != 0) {
        --singly;
        if (!writer.append(record)) [[unlikely]] {
          return false;
        }
        std::destroy_at(records_);
        size_ = 0;
      } else if (const bool is_short = Codec<T>::is_short(record);
                 !is_short || index + 1 == kCapacity) [[unlikely]] {
        if (!write(writer)) {
          return false;
        }
        singly = is_short ? 0 : kSinglyAfterLong;
      }
    }
    return size_ == 0 || write(writer);
  }

  /// Null after the last.
  const T* next() { return taken_ < size_ ? &records_[taken_++] : nullptr; }

 private:
  static constexpr std::size_t kCapacity = std::min<std::size_t>(kGroupBytes / sizeof(T), 128);
  // Long strings tend to come together, and malloc is quickest if each is freed before the next.
  static constexpr std::size_t kSinglyAfterLong = 1024;

  // Empties the group, unless the writer refuses. Only the last record may be long.
  [[gnu::noinline]] bool write(BlockWriter& writer) {
    const Stager stager(writer);
    require_record_type<T>(stager.staging());
    const auto stage = [this](Column& root, std::size_t count) {
      Codec<T>::write_short(root, std::span<const T>(records_ + taken_, count), std::identity());
    };
    const T& last = records_[size_ - 1];
    const std::size_t shorts = Codec<T>::is_short(last) ? size_ : size_ - 1;
    while (taken_ < shorts) {
      const std::size_t count =
          stager.stage(std::min(shorts - taken_, stager.rows_until_check()), stage);
      if (count == 0) {
        return false;
      }
      taken_ += count;
    }
    if (shorts != size_ && !writer.append(last)) {
      return false;
    }
#pragma GCC unroll 4
    for (T& record : std::span<T>(records_, size_)) {
      std::destroy_at(&record);
    }
    size_ = taken_ = 0;
    return true;
  }

  union {
    T records_[kCapacity];  // NOLINT(modernize-avoid-c-arrays): the first size_ are made
  };
  std::size_t size_ = 0;
  std::size_t taken_ = 0;  // by the writer, or by next()
};

}  // namespace colstash::detail
