// The iterator that the ranges of records and of columns share.
#pragma once

#include <cstddef>
#include <iterator>
#include <memory>
#include <utility>

#include "colstash/scan.h"

namespace colstash::detail {

/// An input range over a Cursor, whose next() makes a value() current or returns false at the end.
/// Moving the range does not disturb its iterators.
template <class Cursor>
class SinglePass {
  struct State {
    Cursor cursor;
    bool current = false;  // whether the cursor is on a value

    [[gnu::always_inline]] void advance() {
      current = false;
      current = cursor.next();
    }
  };

 public:
  class Iterator {
   public:
    using value_type = typename Cursor::Value;
    using difference_type = std::ptrdiff_t;

    Iterator() = default;
    explicit Iterator(State* state) : state_(state) {}

    value_type& operator*() const { return state_->cursor.value(); }
    value_type* operator->() const { return std::addressof(**this); }
    [[gnu::always_inline]] Iterator& operator++() {
      state_->advance();
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const { return !state_->current; }

   private:
    State* state_ = nullptr;
  };

  explicit SinglePass(Scan scan) : state_(new State{Cursor(std::move(scan))}) {}

  /// Resumes where an earlier iterator stopped, or threw.
  Iterator begin() {
    if (!state_->current) {
      state_->advance();
    }
    return Iterator(state_.get());
  }
  static std::default_sentinel_t end() { return {}; }

  ScanStats stats() const { return state_->cursor.scan().stats(); }

 private:
  std::unique_ptr<State> state_;
};

}  // namespace colstash::detail
