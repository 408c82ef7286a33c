#include "serde/schema/common_schema.h"

#include <algorithm>
#include <limits>
#include <ranges>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "colstash/error.h"
#include "serde/schema/field_path.h"
#include "serde/schema/types.h"
#include "serde/schema/wider_type.h"

namespace colstash::detail {
namespace {

constexpr std::size_t kNoPart = std::numeric_limits<std::size_t>::max();
constexpr std::size_t kLongestShown = 200;

Metadata extension_of(const Field& field) {
  Metadata extension = field.metadata;
  std::erase_if(extension,
                [](const auto& pair) { return !pair.first.starts_with("ARROW:extension:"); });
  std::ranges::sort(extension);
  return extension;
}

bool repeats_a_name(const Field& record) {
  std::unordered_set<std::string_view> names;
  return !std::ranges::all_of(record.children,
                              [&](const Field& child) { return names.insert(child.name).second; });
}

// Whether it has a meaning that other types or fields would not keep, so that it does not widen.
bool is_rigid(const Field& field) {
  if (field.type == Type::dictionary) {
    const Field& values = field.children[0];
    if (!values.children.empty() || is_rigid(values)) {
      return true;
    }
  }
  return is_union(field) || field.run_end_type || !field.record_name.empty() ||
         !extension_of(field).empty() || (field.type == Type::record && repeats_a_name(field));
}

bool has_pair(const Metadata& metadata, const Metadata::value_type& pair) {
  return std::ranges::find(metadata, pair) != metadata.end();
}

// Its parameters hold its shape, and say nothing of the type of its elements.
bool is_tensor(const Field& field) {
  return field.type == Type::fixed_list && !field.run_end_type &&
         has_pair(field.metadata, {"ARROW:extension:name", "arrow.fixed_shape_tensor"});
}

// Whether its children widen one by one.
bool is_container(const Field& field) {
  const bool is_nested = field.type == Type::record || layout_of(field.type) == Layout::list;
  return is_nested && (!is_rigid(field) || is_tensor(field));
}

// All that says which type a field has, apart from the children of a container.
Field own_type(const Field& field) {
  if (is_container(field)) {
    Field own{.type = field.type, .size = field.size, .ordered = field.ordered};
    own.metadata = extension_of(field);
    return own;
  }
  Field own = field;
  own.name.clear();
  own.nullable = false;
  own.metadata = extension_of(field);
  return own;
}

// An extension's parameters may be any bytes.
bool is_fit_to_show(const std::string& text) {
  const auto is_printable = [](char each) { return each >= ' ' && each <= '~'; };
  return !text.empty() && text.size() <= kLongestShown && std::ranges::all_of(text, is_printable);
}

std::string describe(const Field& own) {
  std::string text = is_container(own) ? std::string(type_name(own.type)) : brief_type_text(own);
  for (const auto& [key, value] : own.metadata | std::views::reverse) {  // The name sorts last.
    text += key == "ARROW:extension:name" ? " as " + value : "";
    text += key == "ARROW:extension:metadata" && is_fit_to_show(value) ? " " + value : "";
  }
  return message(own.type == Type::dictionary && own.ordered ? "ordered " : "",
                 own.run_end_type ? "run-end encoded " : "", text);
}

Field widen(const Field& first, const Field& second, const FieldPath& path) {
  std::string detail;
  if (!is_rigid(first) && !is_rigid(second)) {
    if (std::optional<Field> wide = wider_type(first, second)) {
      return std::move(*wide);
    }
  } else if (first.metadata == second.metadata && !is_tensor(first) && !is_tensor(second)) {
    try {
      return merge_schemas(first, second);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::type_mismatch) {
        throw;
      }
      detail = first_difference(first, second);
    }
  }
  const std::string place =
      path.parent == nullptr ? path.text() : message("column '", path.dotted(), "'");
  fail(ErrorCode::type_mismatch, place, " holds both ", describe(first), " and ", describe(second),
       detail);
}

bool is_flagged(const std::vector<bool>& flags, std::size_t index) {
  return index < flags.size() && flags[index];
}

// The columns of the first part come first in the wide schema.
bool changes_a_type(const Schema& first, const Schema& wide) {
  if (first.children.size() != wide.children.size()) {
    return true;
  }
  for (std::size_t i = 0; i < first.children.size(); ++i) {
    Field column = first.children[i];
    column.nullable = wide.children[i].nullable;
    if (column.type != Type::null && column != wide.children[i]) {
      return true;
    }
  }
  return false;
}

}  // namespace

// What the parts have had in one place of their schemas.
class CommonSchema::Place {
 public:
  // Throws if add() would bring together types that have no wider one.
  void check(const Field& field, const FieldPath& path, const std::vector<bool>& blank = {}) const {
    if (types_.empty() || field.type == Type::null) {
      return;
    }
    const Field own = own_type(field);
    if (std::ranges::count(types_, own, &Seen::field) == 0) {
      widen(widest(), own, path);
    }
    for (std::size_t i = 0; is_container(own) && i < field.children.size(); ++i) {
      const Field& child = field.children[i];
      const auto known = positions_.find(key_of(field, i));
      if (known != positions_.end() && !is_flagged(blank, i)) {
        children_[known->second].check(child,
                                       field.type == Type::record ? path.child(child.name) : path);
      }
    }
  }

  // Returns whether it learned anything.
  bool add(const Field& field, std::size_t part, const std::vector<bool>& blank = {}) {
    if (field.type == Type::null) {
      return add_blank(field, part);
    }
    bool changed = allow_nulls(field.nullable);
    if (part < valued_.part) {
      valued_ = {part, {.name = field.name, .metadata = field.metadata}};
      changed = true;
    }
    changed |= add_metadata(field);
    Field own = own_type(field);
    if (is_container(own)) {
      changed |= add_children(field, part, blank);
    }
    return add_type(std::move(own), part) || changed;
  }

  Field field() const {
    Field wide = types_.empty() ? blank_.field : widest();
    wide.nullable = nullable_ || (!types_.empty() && wide.nullable);
    if (types_.empty()) {
      return wide;
    }
    wide.name = valued_.field.name;
    wide.metadata = valued_.field.metadata;
    // Polars lists an enum's categories there, and reads any other as null.
    if (had_dictionary_) {
      std::erase_if(wide.metadata, [&](const auto& pair) { return !has_pair(agreed_, pair); });
    }
    for (const Place* child : children_in_order()) {
      wide.children.push_back(child->field());
      wide.children.back().nullable |= child->times_ < containers_;
    }
    return wide;
  }

 private:
  struct Seen {
    std::size_t part = kNoPart;
    Field field{};
  };

  // Producers disagree on what a list's elements, and a map's keys and values, are called.
  std::string key_of(const Field& container, std::size_t index) const {
    const bool by_name = container.type == Type::record && !is_map_entry_;
    return by_name ? container.children[index].name : std::to_string(index);
  }

  bool allow_nulls(bool nullable) { return nullable && !std::exchange(nullable_, true); }

  bool add_blank(const Field& field, std::size_t part) {
    const auto rank = [](const Field& guess, std::size_t number) {
      return std::pair(guess.type == Type::null, number);
    };
    const bool better = rank(field, part) < rank(blank_.field, blank_.part);
    if (better) {
      blank_ = {part, field};
    }
    return allow_nulls(field.nullable || field.type == Type::null) || better;
  }

  bool add_metadata(const Field& field) {
    had_dictionary_ = had_dictionary_ || field.type == Type::dictionary;
    if (types_.empty()) {
      agreed_ = field.metadata;
    }
    const auto is_disputed = [&](const auto& pair) { return !has_pair(field.metadata, pair); };
    return std::erase_if(agreed_, is_disputed) != 0 && had_dictionary_;
  }

  bool add_type(Field own, std::size_t part) {
    const auto known = std::ranges::find(types_, own, &Seen::field);
    if (known == types_.end()) {
      types_.push_back({part, std::move(own)});
    } else if (part < known->part) {
      known->part = part;
    } else {
      return false;
    }
    std::ranges::sort(types_, {}, &Seen::part);
    return true;
  }

  bool add_children(const Field& container, std::size_t part, const std::vector<bool>& blank) {
    bool changed = container.children.size() != children_.size();
    ++containers_;
    for (std::size_t i = 0; i < container.children.size(); ++i) {
      const auto [known, is_new] = positions_.try_emplace(key_of(container, i), children_.size());
      Place& child = is_new ? children_.emplace_back() : children_[known->second];
      child.is_map_entry_ = container.type == Type::map;
      ++child.times_;
      if (std::pair(part, i) < child.first_at_) {
        child.first_at_ = {part, i};
        changed = true;
      }
      const Field& field = container.children[i];
      changed |= is_flagged(blank, i) ? child.add_blank(field, part) : child.add(field, part);
    }
    return changed;
  }

  // Which type is wider can depend on which is first, so they are taken in the order of the parts.
  Field widest() const {
    Field wide = types_[0].field;
    for (std::size_t i = 1; i < types_.size(); ++i) {
      wide = widen(wide, types_[i].field, {});
    }
    return wide;
  }

  std::vector<const Place*> children_in_order() const {
    std::vector<const Place*> ordered;
    ordered.reserve(children_.size());
    for (const Place& child : children_) {
      ordered.push_back(&child);
    }
    std::ranges::sort(ordered, {}, &Place::first_at_);
    return ordered;
  }

  std::vector<Seen> types_;  // each own_type() that has held a value, by its lowest part
  Seen valued_;              // the name and metadata, from the lowest of those parts
  Seen blank_;               // stands in until there is such a type
  Metadata agreed_;          // the pairs that all of those parts have
  bool had_dictionary_ = false;
  bool nullable_ = false;
  bool is_map_entry_ = false;
  std::pair<std::size_t, std::size_t> first_at_{kNoPart, 0};  // a part, and a position in it
  std::size_t times_ = 0;                                     // that its parent has had it
  std::size_t containers_ = 0;                                // times that it has had children
  std::vector<Place> children_;
  std::unordered_map<std::string, std::size_t> positions_;  // in children_, by key_of()
};

CommonSchema::CommonSchema() : root_(std::make_unique<Place>()) {}
CommonSchema::CommonSchema(CommonSchema&& other) noexcept = default;
CommonSchema& CommonSchema::operator=(CommonSchema&& other) noexcept = default;
CommonSchema::~CommonSchema() = default;

bool CommonSchema::add(const Schema& schema, std::size_t part, const std::vector<bool>& blank) {
  if (first_ && is_table(*first_) != is_table(schema)) {
    fail(ErrorCode::type_mismatch, "the records are both ", brief_type_text(*first_), " and ",
         brief_type_text(schema));
  }
  const std::vector<bool> none;
  const std::vector<bool>& blank_columns = is_table(schema) ? blank : none;
  root_->check(schema, {}, blank_columns);
  const bool is_first = !first_ || part < first_part_;
  if (is_first) {
    first_ = schema;
    first_part_ = part;
  }
  return root_->add(schema, part, blank_columns) || is_first;
}

std::optional<Schema> CommonSchema::schema() const {
  if (!first_) {
    return std::nullopt;
  }
  Schema wide = root_->field();
  // pandas notes each column's type there, and would convert the values back to the old ones.
  for (auto& [key, value] : wide.metadata) {
    if (key == "pandas" && changes_a_type(*first_, wide)) {
      key = "colstash:narrow_pandas";
    }
  }
  return wide;
}

}  // namespace colstash::detail
