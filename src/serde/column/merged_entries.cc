#include "serde/column/merged_entries.h"

#include <algorithm>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "colstash/limits.h"
#include "serde/column/column_filling.h"
#include "serde/column/column_rows.h"
#include "serde/column/keys.h"
#include "serde/schema/types.h"

namespace colstash::detail {
namespace {

using Places = std::vector<std::uint32_t>;

bool begins_with(const Column& whole, const Column& start) {
  for (std::size_t entry = 0; entry < start.size(); ++entry) {
    if (!same_row(whole, entry, start, entry)) {
      return false;
    }
  }
  return true;
}

// The entries of one dictionary as they are, and then those of others that it lacks.
class Union {
 public:
  explicit Union(const Column& first) : owner_(std::make_shared<Owner>(first.field())) {
    append_rows(first, 0, first.size(), owner_->entries);
    for (std::uint32_t entry = 0; entry < first.size(); ++entry) {
      places_.emplace(key_of(first, entry), entry);
    }
  }

  /// `more` must outlive it. Gives null if there would be too many bytes.
  std::shared_ptr<const Places> add(const Column& more) {
    Column& entries = owner_->entries;
    if (entries.bytes() + more.bytes() > limits::kValueSize) {
      return nullptr;
    }
    Places places(more.size());
    for (std::size_t entry = 0; entry < more.size(); ++entry) {
      const auto [found, is_new] =
          places_.try_emplace(key_of(more, entry), static_cast<std::uint32_t>(entries.size()));
      if (is_new) {
        append_rows(more, entry, 1, entries);
      }
      places[entry] = found->second;
    }
    return std::make_shared<const Places>(std::move(places));
  }

  std::shared_ptr<const Column> entries() const { return {owner_, &owner_->entries}; }

 private:
  struct Owner {
    explicit Owner(Field values) : field(std::move(values)), entries(make_column(field)) {}

    Field field;
    Column entries;
  };

  static std::optional<std::string_view> key_of(const Column& entries, std::size_t entry) {
    if (entries.is_null(entry)) {
      return std::nullopt;
    }
    const std::size_t width = value_width(entries.field());
    const auto* values = reinterpret_cast<const char*>(entries.data());
    return width == 0 ? entries.string(entry) : std::string_view(values + entry * width, width);
  }

  std::shared_ptr<Owner> owner_;
  std::unordered_map<std::optional<std::string_view>, std::uint32_t> places_;
};

// Where the entries of `more` are once `all` has them, or null if it cannot.
std::shared_ptr<const Places> add_to(Union& all, const Column& more, const Field& field) {
  std::shared_ptr<const Places> places = all.add(more);
  const bool fits = places && all.entries()->size() - 1 <= all_keys(number_type(field)).high;
  return fits && (!field.ordered || std::ranges::is_sorted(*places)) ? places : nullptr;
}

}  // namespace

std::optional<MergedEntries> merge_entries(
    const Field& field, std::span<const std::shared_ptr<const Column>> dictionaries) {
  const auto size_of = [](const auto& entries) { return entries ? entries->size() + 1 : 0; };
  MergedEntries merged{std::ranges::max(dictionaries, {}, size_of), {}};
  merged.places.resize(dictionaries.size());
  const std::shared_ptr<const Column> longest = merged.entries;
  std::optional<Union> all;
  std::unordered_map<const Column*, std::size_t> first_with;
  for (std::size_t i = 0; i < dictionaries.size(); ++i) {
    const Column* entries = dictionaries[i].get();
    if (entries == nullptr || entries == longest.get()) {
      continue;
    }
    if (const auto [first, is_new] = first_with.try_emplace(entries, i); !is_new) {
      merged.places[i] = merged.places[first->second];
    } else if (!begins_with(*longest, *entries)) {
      if (entries->layout() != Layout::fixed && entries->layout() != Layout::bytes) {
        return std::nullopt;
      }
      merged.places[i] = add_to(all ? *all : all.emplace(*longest), *entries, field);
      if (!merged.places[i]) {
        return std::nullopt;
      }
      merged.entries = all->entries();
    }
  }
  return merged;
}

}  // namespace colstash::detail
