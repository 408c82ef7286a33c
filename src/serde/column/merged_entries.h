// One dictionary that stands for several.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "colstash/column.h"

namespace colstash::detail {

struct MergedEntries {
  /// Null if none was given. Mostly it is one of those given; otherwise it is not charged.
  std::shared_ptr<const Column> entries;
  /// For each of those, where its entries are now. Null if they are where they were.
  std::vector<std::shared_ptr<const std::vector<std::uint32_t>>> places;
};

/// Keeps every entry, used or not. `dictionaries` are those of columns of `field`, and may be null.
/// Gives nothing if the indices could not count the entries, an order of categories would change,
/// or the dictionaries differ and hold neither numbers nor strings.
std::optional<MergedEntries> merge_entries(
    const Field& field, std::span<const std::shared_ptr<const Column>> dictionaries);

}  // namespace colstash::detail
