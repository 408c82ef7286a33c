// The loop that feeds a range to a writer, and takes it up again if the block does not fit.
#pragma once

#include <memory>
#include <optional>
#include <ranges>
#include <type_traits>
#include <utility>

#include "colstash/detail/record_group.h"
#include "colstash/put_result.h"
#include "colstash/records.h"
#include "colstash/writer.h"

namespace colstash::detail {

/// Owns a range that was passed as an rvalue, and refers to any other. It is made on the heap
/// before the range is begun, since iterators may point into their range.
template <class Range>
class RangePut final : public RecordCursor<std::ranges::range_value_t<Range>> {
 public:
  using Record = std::ranges::range_value_t<Range>;

  static PutResult<Record> run(Range&& range, Writer writer) {
    auto put = std::make_unique<RangePut>(std::forward<Range>(range));
    if constexpr (std::ranges::sized_range<Range>) {
      writer.expect_rows(static_cast<std::uint64_t>(std::ranges::size(put->range_)));
    }
    put->feed(writer.block_writer());
    if (const PutStatus status = writer.commit(); status != PutStatus::did_not_fit) {
      return PutResult<Record>(status);
    }
    put->taken_.emplace(std::move(writer).take_back());
    return PutResult<Record>(std::move(put));
  }

  explicit RangePut(Range&& range) : range_(std::forward<Range>(range)) {}

  const Record* next() override {
    if (taken_) {
      if (const Record* record = next_taken()) {
        return record;
      }
    }
    if (const Record* record = next_refused()) {
      return record;
    }
    if (position_ && std::exchange(position_read_, true)) {
      ++*position_;
    }
    if (!position_ || *position_ == *end_) {
      position_.reset();
      return nullptr;
    }
    return keep(**position_);
  }

 private:
  using Reference = std::ranges::range_reference_t<Range>;
  /// Whether dereferencing gives a record that exists already, rather than a new one or a proxy.
  static constexpr bool kInPlace =
      std::is_reference_v<Reference> && std::is_same_v<std::remove_cvref_t<Reference>, Record>;
  using Element = std::conditional_t<kInPlace, const Record&, Record>;

  static constexpr bool kGrouped = MakesFlatRecords<Range, Record>;

  void feed(BlockWriter& writer) {
    bool all_taken = false;
    if constexpr (kInPlace && !std::ranges::forward_range<Range>) {
      // The record may live inside the iterator, which must then not move.
      position_.emplace(std::ranges::begin(range_));
      end_.emplace(std::ranges::end(range_));
      all_taken = feed(writer, *position_, *end_);
    } else {
      // A local iterator can stay in registers.
      auto position = std::ranges::begin(range_);
      auto end = std::ranges::end(range_);
      all_taken = feed(writer, position, end);
      position_.emplace(std::move(position));
      end_.emplace(std::move(end));
    }
    if (all_taken) {
      position_.reset();
    }
  }

  [[gnu::always_inline]] bool feed(BlockWriter& writer, std::ranges::iterator_t<Range>& position,
                                   const std::ranges::sentinel_t<Range>& end) {
    if constexpr (kGrouped) {
      return refused_.feed(writer, position, end);
    } else {
      for (; position != end; ++position) {
        Element record = *position;
        if (!writer.append(std::as_const(record))) [[unlikely]] {
          refused_ = keep(std::forward<Element>(record));
          return false;
        }
      }
      return true;
    }
  }

  const Record* next_refused() {
    if constexpr (kGrouped) {
      return refused_.next();
    } else {
      return std::exchange(refused_, nullptr);
    }
  }

  const Record* keep(Element&& record) {
    if constexpr (kInPlace) {
      return std::addressof(record);
    } else {
      return std::addressof(kept_.emplace(std::move(record)));
    }
  }

  const Record* next_taken() {
    if (taken_position_) {
      ++*taken_position_;
    } else {
      taken_position_.emplace(taken_->begin());
    }
    if (*taken_position_ != taken_->end()) {
      if constexpr (std::is_reference_v<decltype(**taken_position_)>) {
        const Record& record = **taken_position_;
        return std::addressof(record);
      } else {
        return std::addressof(rebuilt_.emplace(**taken_position_));
      }
    }
    taken_position_.reset();
    taken_.reset();
    return nullptr;
  }

  Range range_;
  std::optional<RecordRange<Record>> taken_;
  std::optional<std::ranges::iterator_t<RecordRange<Record>>> taken_position_;
  std::optional<Record> rebuilt_;
  std::optional<Record> kept_;
  // What was read from the range, and that the writer did not take.
  std::conditional_t<kGrouped, RecordGroup<Record>, const Record*> refused_{};
  std::optional<std::ranges::iterator_t<Range>> position_;
  bool position_read_ = !kGrouped;  // a group leaves it past the records that it has read
  std::optional<std::ranges::sentinel_t<Range>> end_;
};

}  // namespace colstash::detail
