#include "serde/column/entry_codes.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>

#include "colstash/error.h"
#include "serde/column/column_filling.h"
#include "serde/column/column_rows.h"
#include "serde/column/keys.h"
#include "serde/column/merged_entries.h"
#include "serde/schema/types.h"

namespace colstash::detail {
namespace {

using Entries = std::shared_ptr<const Column>;

bool has_dictionary(const Field& field) {
  return field.type == Type::dictionary || std::ranges::any_of(field.children, has_dictionary);
}

bool one_begins_the_other(const Column& left, const Column& right) {
  for (std::size_t entry = 0; entry < std::min(left.size(), right.size()); ++entry) {
    if (!same_row(left, entry, right, entry)) {
      return false;
    }
  }
  return true;
}

// A dictionary that is made of entries of others, each number or string once.
class UsedEntries {
 public:
  explicit UsedEntries(const Field& values) : owner_(std::make_shared<Owner>(values)) {}

  /// Returns its place. `entries` must outlive this.
  std::uint32_t add(const Column& entries, std::size_t entry) {
    const auto place = static_cast<std::uint32_t>(owner_->entries.size());
    const auto [found, is_new] = places_.try_emplace(key_of(entries, entry), place);
    if (is_new) {
      append_rows(entries, entry, 1, owner_->entries);
    }
    return found->second;
  }
  Entries entries() const { return {owner_, &owner_->entries}; }

 private:
  struct Owner {
    explicit Owner(Field values) : field(std::move(values)), entries(make_column(field)) {
      make_empty(entries);
    }

    Field field;
    Column entries;
  };

  // A nested entry is known by where it is.
  static std::string key_of(const Column& entries, std::size_t entry) {
    if (entries.is_null(entry)) {
      return {};
    }
    if (entries.layout() == Layout::bytes) {
      return message("=", entries.string(entry));
    }
    if (entries.layout() == Layout::fixed) {
      const std::size_t width = value_width(entries.field());
      return {reinterpret_cast<const char*>(entries.data()) + entry * width, width};
    }
    return message(reinterpret_cast<std::uintptr_t>(&entries), " ", entry);
  }

  std::shared_ptr<Owner> owner_;
  std::unordered_map<std::string, std::uint32_t> places_;
};

}  // namespace

/// The dictionaries of one field. A code counts the entries of them all.
class EntryCodes::Pool {
 public:
  explicit Pool(const Field& field) : field_(field) {}

  std::uint64_t bytes() const { return bytes_; }

  void strip(const Column& indices, Column& out) {
    auto* codes = buffers_of(out).values.renew<std::uint32_t>(indices.size());
    if (!indices.dictionary()) {
      std::fill_n(codes, indices.size(), 0);
      return;
    }
    keep(indices.dictionary());
    with_dictionary_indices(indices, [&](auto values) {
      std::ranges::transform(values, codes, [first = firsts_.back()](auto index) {
        return static_cast<std::uint32_t>(first + index);
      });
    });
  }

  void restore(const Column& coded, Column& out) {
    if (!std::exchange(has_merged_, true)) {
      merge();
    }
    if (merged_) {
      fill(coded, out, [&](std::uint32_t code) { return places_.empty() ? code : places_[code]; });
      set_dictionary(out, merged_);
      return;
    }
    UsedEntries used(field_.children[0]);
    fill(coded, out, [&](std::uint32_t code) {
      const auto at =
          static_cast<std::size_t>(std::ranges::upper_bound(firsts_, code) - firsts_.begin() - 1);
      return used.add(*kept_[at], code - firsts_[at]);
    });
    const std::size_t count = used.entries()->size();
    if (count != 0 && count - 1 > all_keys(number_type(field_)).high) {
      fail(ErrorCode::limit_exceeded, "a batch has ", count, " different values of field '",
           field_.name, "', which is more than the indices of ", brief_type_text(field_),
           " can count; ask for fewer rows in a batch, or store it with wider indices");
    }
    set_dictionary(out, used.entries());
  }

 private:
  // Mostly a dictionary is the last one again, or the last one with more entries.
  void keep(const Entries& entries) {
    if (std::exchange(latest_, entries) == entries) {
      return;
    }
    if (kept_.empty() || !one_begins_the_other(*kept_.back(), *entries)) {
      firsts_.push_back(entry_count());
      kept_.push_back(entries);
      bytes_ += entries->bytes();
    } else if (entries->size() > kept_.back()->size()) {
      bytes_ += entries->bytes() - kept_.back()->bytes();
      kept_.back() = entries;
    }
    if (entry_count() > std::numeric_limits<std::uint32_t>::max()) {
      fail(ErrorCode::limit_exceeded, "the dictionaries of field '", field_.name,
           "' have too many entries to be mixed");
    }
  }

  std::uint64_t entry_count() const {
    return kept_.empty() ? 0 : firsts_.back() + kept_.back()->size();
  }

  void merge() {
    if (kept_.size() <= 1) {
      merged_ = kept_.empty() ? nullptr : kept_[0];
      return;
    }
    const std::optional<MergedEntries> merged = merge_entries(field_, kept_);
    if (!merged) {
      return check_can_pick_entries();
    }
    merged_ = merged->entries;
    places_.resize(entry_count());
    for (std::size_t at = 0; at < kept_.size(); ++at) {
      const std::span places = std::span(places_).subspan(firsts_[at], kept_[at]->size());
      if (merged->places[at]) {
        std::ranges::copy(*merged->places[at], places.begin());
      } else {
        std::iota(places.begin(), places.end(), 0);
      }
    }
  }

  void check_can_pick_entries() const {
    if (field_.ordered || has_dictionary(field_.children[0])) {
      fail(ErrorCode::type_mismatch, "the rows of field '", field_.name, "' cannot share a batch, ",
           "since no one ", brief_type_text(field_), " holds all their categories in order; ",
           "store it with the same categories throughout");
    }
  }

  template <class Place>
  void fill(const Column& coded, Column& out, const Place& place_of) const {
    const std::span<const std::uint32_t> codes = coded.values<std::uint32_t>();
    numbers::with_lane(value_width(field_), [&]<class Index>(Index /*type*/) {
      auto* indices = buffers_of(out).values.renew<Index>(codes.size());
      for (std::size_t row = 0; row < codes.size(); ++row) {
        indices[row] = coded.is_null(row) ? Index{0} : static_cast<Index>(place_of(codes[row]));
      }
    });
  }

  const Field& field_;
  Entries latest_;
  std::vector<Entries> kept_;
  std::vector<std::uint64_t> firsts_;  // the code of the first entry of each
  std::uint64_t bytes_ = 0;

  bool has_merged_ = false;
  Entries merged_;                     // null if they cannot be merged
  std::vector<std::uint32_t> places_;  // in that, by code; empty if a code is its place
};

EntryCodes::EntryCodes(const Schema& schema) : coded_schema_(schema) {
  replace_dictionaries(schema, coded_schema_);
}

EntryCodes::~EntryCodes() = default;

void EntryCodes::replace_dictionaries(const Field& declared, Field& coded) {
  if (declared.type == Type::dictionary) {
    pools_.push_back(std::make_unique<Pool>(declared));
    coded = {.name = declared.name, .type = Type::uint32, .nullable = true};
  }
  for (std::size_t index = 0; index < coded.children.size(); ++index) {
    replace_dictionaries(declared.children[index], coded.children[index]);
  }
}

std::uint64_t EntryCodes::bytes() const {
  std::uint64_t total = 0;
  for (const auto& pool : pools_) {
    total += pool->bytes();
  }
  return total;
}

template <class Convert>
void EntryCodes::move_rows(Column& from, Column& to, std::size_t& pool, const Convert& convert) {
  set_size(to, from.size());
  if (from.layout() != to.layout()) {
    buffers_of(to).lent = nullptr;
    convert(*pools_[pool++], from, to);
    buffers_of(to).validity = std::move(buffers_of(from).validity);
    return;
  }
  buffers_of(to) = std::move(buffers_of(from));
  for (std::size_t index = 0; index < from.children().size(); ++index) {
    move_rows(from.child(index), to.child(index), pool, convert);
  }
}

Column EntryCodes::strip(Column batch) {
  Column coded = make_column(coded_schema_);
  std::size_t first = 0;
  move_rows(batch, coded, first,
            [](Pool& pool, const Column& from, Column& to) { pool.strip(from, to); });
  return coded;
}

void EntryCodes::restore(Column coded, Column& out) {
  std::size_t first = 0;
  move_rows(coded, out, first,
            [](Pool& pool, const Column& from, Column& to) { pool.restore(from, to); });
}

}  // namespace colstash::detail
