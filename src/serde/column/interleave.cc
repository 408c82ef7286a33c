#include "serde/column/interleave.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "colstash/limits.h"
#include "serde/column/column_filling.h"
#include "serde/column/column_rows.h"
#include "serde/column/merged_entries.h"

namespace colstash::detail {
namespace {

using Sources = std::span<const Column* const>;

// Consecutive rows of one source. The elements of a list are one.
struct Run {
  std::uint32_t source;
  std::uint32_t row;
  std::uint32_t count;
};

// These let the code below be compiled for single rows too, where it has no inner loops.
constexpr std::uint32_t count_of(const Pick& /*pick*/) {
  return 1;
}
constexpr std::uint32_t count_of(const Run& run) {
  return run.count;
}

template <class Item>
bool fill(Sources sources, std::span<const Item> items, std::size_t rows, Column& out);

std::vector<const Column*> children_of(Sources sources, std::size_t index) {
  std::vector<const Column*> children(sources.size());
  std::ranges::transform(sources, children.begin(),
                         [&](const Column* source) { return &source->child(index); });
  return children;
}

template <class Item>
void fill_validity(Sources sources, std::span<const Item> items, std::size_t rows, Column& out) {
  Buffer& validity = buffers_of(out).validity;
  validity.clear();
  if (std::ranges::all_of(sources, [](const Column* each) { return each->validity().empty(); })) {
    return;
  }
  auto* next = validity.renew<std::uint8_t>(rows);
  for (const Item& item : items) {
    const std::span<const std::uint8_t> flags = sources[item.source]->validity();
    if (flags.empty()) {
      std::memset(next, 1, count_of(item));
    } else {
      std::memcpy(next, flags.data() + item.row, count_of(item));
    }
    next += count_of(item);
  }
  if (std::memchr(validity.data(), 0, rows) == nullptr) {
    validity.clear();
  }
}

// `Width` is a number, or a constant.
template <class Item, class Width>
void copy_values(Sources sources, std::span<const Item> items, Width width, std::byte* next) {
  for (const Item& item : items) {
    std::memcpy(next, sources[item.source]->data() + std::size_t{item.row} * width,
                std::size_t{count_of(item)} * width);
    next += std::size_t{count_of(item)} * width;
  }
}

template <class Item>
void fill_values(Sources sources, std::span<const Item> items, std::size_t rows, Column& out) {
  const std::size_t width = value_width(out.field());
  std::byte* values = buffers_of(out).values.renew(rows * width);
  if (width > sizeof(std::uint64_t)) {
    return copy_values(sources, items, width, values);
  }
  numbers::with_lane(width, [&]<class Lane>(Lane /*type*/) {
    copy_values(sources, items, std::integral_constant<std::size_t, sizeof(Lane)>(), values);
  });
}

template <class Item>
bool fill_variable(Sources sources, std::span<const Item> items, std::size_t rows, Column& out) {
  auto* next = buffers_of(out).offsets.renew<std::uint32_t>(rows + 1);
  *next++ = 0;
  std::vector<Run> elements;
  elements.reserve(items.size());
  std::uint64_t total = 0;
  for (const Item& item : items) {
    const std::uint32_t* from = sources[item.source]->offsets().data() + item.row;
    for (std::uint32_t i = 1; i <= count_of(item); ++i) {
      *next++ = static_cast<std::uint32_t>(total + (from[i] - from[0]));
    }
    if (const std::uint32_t size = from[count_of(item)] - from[0]; size != 0) {
      elements.push_back({item.source, from[0], size});
      total += size;
    }
  }
  if (total > limits::kValueSize) {
    return false;
  }
  if (out.layout() == Layout::list) {
    return fill<Run>(children_of(sources, 0), elements, total, out.child(0));
  }
  copy_values<Run>(sources, elements, std::size_t{1}, buffers_of(out).values.renew(total));
  return true;
}

template <class Item>
bool fill_alternatives(Sources sources, std::span<const Item> items, std::size_t rows,
                       Column& out) {
  fill_values(sources, items, rows, out);
  auto* positions = buffers_of(out).offsets.renew<std::uint32_t>(rows);
  std::vector<std::vector<Pick>> picks(out.children().size());
  for (const Item& item : items) {
    const Column& source = *sources[item.source];
    for (std::size_t row = item.row; row < item.row + count_of(item); ++row) {
      std::vector<Pick>& alike = picks[static_cast<std::size_t>(source.data()[row])];
      *positions++ = static_cast<std::uint32_t>(alike.size());
      alike.push_back({item.source, source.offsets()[row]});
    }
  }
  for (std::size_t tag = 0; tag < picks.size(); ++tag) {
    if (!fill<Pick>(children_of(sources, tag), picks[tag], picks[tag].size(), out.child(tag))) {
      return false;
    }
  }
  return true;
}

template <class Item>
bool fill_indices(Sources sources, std::span<const Item> items, std::size_t rows, Column& out) {
  std::vector<std::shared_ptr<const Column>> dictionaries(sources.size());
  for (const Item& item : items) {
    if (!dictionaries[item.source]) {
      dictionaries[item.source] = sources[item.source]->dictionary();
    }
  }
  const std::optional<MergedEntries> merged = merge_entries(out.field(), dictionaries);
  if (!merged) {
    return false;
  }
  fill_values(sources, items, rows, out);
  set_dictionary(out, merged->entries ? merged->entries : sources[0]->dictionary());
  numbers::with_lane(value_width(out.field()), [&]<class Index>(Index /*type*/) {
    auto* indices = buffers_of(out).values.data<Index>();
    std::size_t row = 0;
    for (const Item& item : items) {
      const std::vector<std::uint32_t>* places = merged->places[item.source].get();
      for (const std::size_t end = row + count_of(item); row < end; ++row) {
        if (places != nullptr && !out.is_null(row)) {
          indices[row] = static_cast<Index>((*places)[indices[row]]);
        }
      }
    }
  });
  return true;
}

template <class Item>
bool fill(Sources sources, std::span<const Item> items, std::size_t rows, Column& out) {
  buffers_of(out).lent = nullptr;
  fill_validity(sources, items, rows, out);
  set_size(out, rows);
  switch (out.layout()) {
    case Layout::fixed:
      fill_values(sources, items, rows, out);
      return true;
    case Layout::bytes:
    case Layout::list:
      return fill_variable(sources, items, rows, out);
    case Layout::alternatives:
      return fill_alternatives(sources, items, rows, out);
    case Layout::dictionary:
      return fill_indices(sources, items, rows, out);
    default:
      for (std::size_t index = 0; index < out.children().size(); ++index) {
        if (!fill(children_of(sources, index), items, rows, out.child(index))) {
          return false;
        }
      }
      return true;
  }
}

}  // namespace

bool interleave(std::span<const Column* const> sources, std::span<const Pick> picks, Column& out) {
  if (picks.size() >= sources.size()) {
    return fill(sources, picks, picks.size(), out);
  }
  // Every column looks at each source, so a few rows are given only their own.
  std::vector<const Column*> used;
  std::vector<Pick> renumbered;
  for (const Pick& pick : picks) {
    renumbered.push_back({static_cast<std::uint32_t>(used.size()), pick.row});
    used.push_back(sources[pick.source]);
  }
  return fill<Pick>(used, renumbered, picks.size(), out);
}

}  // namespace colstash::detail
