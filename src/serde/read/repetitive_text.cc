#include "serde/read/repetitive_text.h"

#include <algorithm>
#include <bit>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

namespace colstash::detail {
namespace {

// Most columns are plain to see from a glance at their first rows. The others get a longer look.
constexpr std::uint64_t kRowsInGlance = 1024;
constexpr std::uint64_t kRowsInLook = 16'384;
// Bounds the hashes that are held at once.
constexpr std::size_t kColumnsAtOnce = 32;

// An extension type says what it is stored as, and run ends are a compact form already.
bool is_text(const Field& field) {
  const auto names_extension = [](const auto& item) {
    return item.first == "ARROW:extension:name";
  };
  return (field.type == Type::string || field.type == Type::large_string ||
          field.type == Type::string_view) &&
         !field.run_end_type && std::ranges::none_of(field.metadata, names_extension);
}

// Counts the distinct values of a column by their hashes, in a table that stays half empty.
class Census {
 public:
  explicit Census(std::uint64_t most_rows) : hashes_(std::bit_ceil(2 * most_rows)) {}

  void add(const Column& column) {
    for (std::size_t row = 0; row < column.size(); ++row) {
      if (!column.is_null(row)) {
        add(std::hash<std::string_view>()(column.string(row)));
      }
    }
  }

  bool repeats() const { return values_ != 0 && distinct_ <= values_ / 2; }
  /// Whether it has so many values, and so few repeats, that more rows are unlikely to differ.
  bool is_varied() const {
    return values_ >= kRowsInGlance / 2 && distinct_ > values_ - values_ / 50;
  }

 private:
  void add(std::size_t hash) {
    const std::size_t mark = hash | 1;  // 0 is an empty slot
    const std::size_t last = hashes_.size() - 1;
    std::size_t slot = (hash >> 1) & last;
    while (hashes_[slot] != 0 && hashes_[slot] != mark) {
      slot = (slot + 1) & last;
    }
    distinct_ += std::exchange(hashes_[slot], mark) == 0 ? 1U : 0U;
    ++values_;
  }

  std::size_t values_ = 0;
  std::size_t distinct_ = 0;
  std::vector<std::size_t> hashes_;
};

// Gives each a verdict by the first rows, and returns those that more rows might overturn.
std::vector<std::string> judge(const Block& block, std::span<const std::string> names,
                               std::uint64_t rows, TextVerdicts& verdicts) {
  std::vector<std::string> in_doubt;
  while (!names.empty()) {
    const auto group = names.first(std::min(names.size(), kColumnsAtOnce));
    std::vector censuses(group.size(), Census(std::min(rows, block.count())));
    for (const Column& batch :
         block.scan({.columns = std::vector(group.begin(), group.end()), .limit = rows})) {
      for (std::size_t i = 0; i < group.size(); ++i) {
        censuses[i].add(batch.child(i));
      }
    }
    for (std::size_t i = 0; i < group.size(); ++i) {
      verdicts[group[i]] = censuses[i].repeats();
      if (!censuses[i].repeats() && !censuses[i].is_varied()) {
        in_doubt.push_back(group[i]);
      }
    }
    names = names.subspan(group.size());
  }
  return in_doubt;
}

// The text columns of `batches` that the block has as text too, under a name of their own.
std::vector<std::string> candidates(const Schema& stored, const Schema& batches) {
  std::map<std::string_view, bool> is_candidate;
  const auto note = [&](std::string_view name, const Field& field) {
    const auto [place, first] = is_candidate.try_emplace(name);
    place->second = first && is_text(field);
  };
  if (is_table(stored)) {
    for (const Field& column : stored.children) {
      note(column.name, column);
    }
  } else {
    note("value", stored);
  }
  std::vector<std::string> names;
  for (const Field& column : batches.children) {
    if (is_text(column) && is_candidate[column.name]) {
      names.push_back(column.name);
    }
  }
  return names;
}

}  // namespace

bool has_text_columns(const Schema& batches) {
  return is_table(batches) && std::ranges::any_of(batches.children, is_text);
}

ColumnNames find_repetitive_text(const Block& block, const Schema& batches,
                                 TextVerdicts& verdicts) {
  if (!has_text_columns(batches)) {
    return {};
  }
  const std::vector<std::string> names = candidates(block.schema(), batches);
  std::vector<std::string> unjudged = names;
  std::erase_if(unjudged, [&](const std::string& name) { return verdicts.contains(name); });
  judge(block, judge(block, unjudged, kRowsInGlance, verdicts), kRowsInLook, verdicts);

  ColumnNames found;
  std::ranges::copy_if(names, std::inserter(found, found.end()),
                       [&](const std::string& name) { return verdicts.at(name); });
  return found;
}

bool use_dictionaries(const ColumnNames& names, Schema& batches) {
  if (names.empty()) {
    return false;
  }
  for (Field& column : batches.children) {
    if (is_text(column) && names.contains(column.name)) {
      column.type = Type::dictionary;
      column.children = {{.type = Type::string, .nullable = true}};
    }
  }
  return true;
}

}  // namespace colstash::detail
