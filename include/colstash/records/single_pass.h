// The iterator that the ranges of records and of columns share.
#pragma once

#include <cstddef>
#include <iterator>
#include <memory>
#include <utility>

#include "colstash/scan.h"

namespace colstash::detail {

/// An input range over a Cursor, whose next(place) makes a value() current or returns false at the
/// end. The iterator carries a copy of the cursor's place(), which can then stay in registers.
/// Moving the range does not disturb its iterators.
template <class Cursor>
class SinglePass {
  struct State {
    Cursor cursor;
    bool current = false;  // whether the cursor is on a value
  };

 public:
  class Iterator {
   public:
    using value_type = typename Cursor::Value;
    using difference_type = std::ptrdiff_t;

    Iterator() = default;
    explicit Iterator(State* state) : state_(state), place_(state->cursor.place()) {}

    value_type& operator*() const { return state_->cursor.value(); }
    value_type* operator->() const { return std::addressof(**this); }
    [[gnu::always_inline]] Iterator& operator++() {
      try {
        ended_ = !state_->cursor.next(place_);
      } catch (...) {
        state_->current = false;
        throw;
      }
      if (ended_) [[unlikely]] {
        state_->current = false;
      }
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const { return ended_; }

   private:
    State* state_ = nullptr;
    typename Cursor::Place place_{};
    bool ended_ = false;
  };

  explicit SinglePass(Scan scan) : state_(new State{Cursor(std::move(scan))}) {}

  /// Resumes where an earlier iterator stopped, or threw.
  [[gnu::always_inline]] Iterator begin() {
    Iterator position(state_.get());
    if (!std::exchange(state_->current, true)) {
      ++position;
    }
    return position;
  }
  static std::default_sentinel_t end() { return {}; }

  ScanStats stats() const { return state_->cursor.scan().stats(); }

 private:
  std::unique_ptr<State> state_;
};

}  // namespace colstash::detail
