#include "serde/write/entry_bounds.h"

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>

#include "serde/column/column_rows.h"
#include "serde/encodings/strings/bounds.h"
#include "serde/schema/types.h"

namespace colstash::detail {
namespace {

using Entries = std::span<const std::uint32_t>;

// Each once, unless the dictionary is larger than the chunk, whose rows are then quicker to list.
Buffer used_entries(const Column& column, Reservation* scratch) {
  const std::size_t count = column.dictionary()->size();
  const auto for_each_index = [&](auto use) {
    with_dictionary_indices(column, [&, validity = column.validity()](auto indices) {
      for (std::size_t row = 0; row < indices.size(); ++row) {
        if (validity.empty() || validity[row] != 0) {
          use(static_cast<std::uint32_t>(indices[row]));
        }
      }
    });
  };
  Buffer used(scratch);
  used.reserve(std::min(count, column.size()) * sizeof(std::uint32_t));
  if (count > column.size()) {
    for_each_index([&](std::uint32_t index) { used.push(index); });
    return used;
  }
  Buffer marks(scratch);
  auto* is_used = marks.renew<std::uint8_t>(count);
  std::fill_n(is_used, count, 0);
  for_each_index([is_used](std::uint32_t index) { is_used[index] = 1; });
  for (std::uint32_t index = 0; index < count; ++index) {
    if (is_used[index] != 0) {
      used.push(index);
    }
  }
  return used;
}

void bound_strings(const Column& entries, Entries used, ColumnSummary& summary) {
  const Strings values{entries.offsets().data(), reinterpret_cast<const char*>(entries.data()),
                       entries.size()};
  // One byte more than a bound holds tells whether it must be rounded up.
  const auto head = [&](std::uint32_t i) {
    return values[i].substr(0, StringBounds::kMaxSize + 1);
  };
  const auto [lowest, highest] = std::ranges::minmax(used, {}, head);
  StringBounds bounds = strings::bounds_between(head(lowest), head(highest));
  summary.low = std::move(bounds.low);
  summary.high = std::move(bounds.high);
}

void bound_numbers(const Column& entries, Entries used, Reservation* scratch,
                   ColumnSummary& summary) {
  const NumberType type = number_type(entries.field());
  Buffer values(scratch);
  values.reserve(used.size() * type.width);
  for (const std::size_t index : used) {
    values.append(static_cast<const std::byte*>(entries.data()) + index * type.width, type.width);
  }
  summary.set_keys(key_range({type, values.data(), used.size()}), type);
}

}  // namespace

void set_entry_bounds(const Column& column, Reservation* scratch, ColumnSummary& summary) {
  const Column* entries = column.dictionary().get();
  if (entries == nullptr || meaning_of(entries->field().type) == Meaning::none) {
    return;
  }
  const Buffer listed = used_entries(column, scratch);
  const Entries used = listed.view<std::uint32_t>();
  if (std::ranges::any_of(used, [&](std::uint32_t index) { return entries->is_null(index); })) {
    return;
  }
  if (entries->layout() == Layout::bytes) {
    bound_strings(*entries, used, summary);
  } else {
    bound_numbers(*entries, used, scratch, summary);
  }
}

}  // namespace colstash::detail
