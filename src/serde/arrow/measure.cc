#include "serde/arrow/measure.h"

#include <algorithm>

#include "serde/arrow/string_views.h"

namespace colstash::detail {
namespace {

/// Each method returns false as soon as the room runs out, so overlapping views of a huge total
/// size are refused quickly.
class Room {
 public:
  explicit Room(std::uint64_t bytes) : left_(bytes) {}

  bool take_rows(const ArrayView& array, Range rows) {
    if (rows.count == 0) {
      return true;
    }
    if (array.bitmap() != nullptr && !take(rows.count, 1)) {
      return false;
    }
    switch (array.shape()) {
      case Shape::offsets:
      case Shape::fixed_size:
        return take(rows.count, kOffsetBytes) && take_elements(array, array.elements(rows));
      case Shape::list_view:
        return take(rows.count, kOffsetBytes) && take_list_views(array, rows);
      case Shape::string_view:
        return take(rows.count, kOffsetBytes) && take(viewed_bytes(array, rows), 1);
      case Shape::record:
        return take_fields(array, rows);
      case Shape::dense_union:
      case Shape::sparse_union:
        return take(rows.count, 1 + kOffsetBytes) && take_choices(array, rows);
      case Shape::runs:
        return take_runs(array, rows);
      default:
        return take(rows.count, std::max<std::size_t>(array.width(), 1));
    }
  }

 private:
  static constexpr std::size_t kOffsetBytes = sizeof(std::uint32_t);

  bool take(std::uint64_t count, std::uint64_t each) {
    std::uint64_t bytes = 0;
    if (__builtin_mul_overflow(count, each, &bytes) || bytes > left_) {
      return false;
    }
    left_ -= bytes;
    return true;
  }

  bool take_elements(const ArrayView& array, Range elements) {
    return array.children().empty() ? take(elements.count, 1)
                                    : take_rows(array.children().front(), elements);
  }

  bool take_list_views(const ArrayView& array, Range rows) {
    for (std::size_t row = rows.begin; row < rows.end(); ++row) {
      if (!array.is_null(row) && !take_elements(array, array.elements({row, 1}))) {
        return false;
      }
    }
    return true;
  }

  bool take_fields(const ArrayView& array, Range rows) {
    if (array.children().empty()) {
      return take(rows.count, 1);
    }
    return std::ranges::all_of(array.children(), [&](const ArrayView& child) {
      return take_rows(child, {array.offset() + rows.begin, rows.count});
    });
  }

  bool take_choices(const ArrayView& array, Range rows) {
    for (std::size_t row = rows.begin; row < rows.end(); ++row) {
      const Choice choice = array.choice(row);
      if (!take_rows(array.children()[choice.child], {choice.row, 1})) {
        return false;
      }
    }
    return true;
  }

  bool take_runs(const ArrayView& array, Range rows) {
    std::size_t row = rows.begin;
    for (std::size_t run = array.run_of(row); row < rows.end(); ++run) {
      const std::size_t end = std::min(array.run_end(run), rows.end());
      const std::uint64_t before = left_;
      if (!take_rows(array.children().front(), {run, 1}) || !take(end - row - 1, before - left_)) {
        return false;
      }
      row = end;
    }
    return true;
  }

  std::uint64_t left_;
};

}  // namespace

std::size_t rows_that_fit(const ArrayView& array, Range rows, std::uint64_t room) {
  Room left(room);
  std::size_t fitted = 0;
  std::size_t step = rows.count;
  while (step != 0) {
    Room trial = left;
    if (trial.take_rows(array, {rows.begin + fitted, step})) {
      left = trial;
      fitted += step;
      step = std::min(step, rows.count - fitted);
    } else {
      step /= 2;
    }
  }
  return fitted;
}

}  // namespace colstash::detail
