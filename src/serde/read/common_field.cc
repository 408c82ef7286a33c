#include "serde/read/common_field.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "serde/schema/types.h"

namespace colstash::detail {

CommonField::CommonField(const Schema& stored, const std::vector<std::size_t>& live,
                         std::string_view name, Dictionaries dictionaries) {
  if (!is_union(stored) || live.size() == 1) {
    return;
  }
  std::vector<std::size_t> sources = live;
  if (live.empty()) {
    sources.resize(stored.children.size());
    std::iota(sources.begin(), sources.end(), std::size_t{0});
  }
  const auto lacks_it = [&](std::size_t source) {
    const Field& type = stored.children[source];
    return type.type != Type::null && (!is_table(type) || ColumnLookup(type).lacks(name));
  };
  if (std::ranges::any_of(sources, lacks_it)) {
    return;
  }

  column_.plan = {.stored = &stored, .wanted = &wanted_};
  for (const std::size_t source : sources) {
    const Field& type = stored.children[source];
    NamedColumn field = type.type == Type::null ? NamedColumn{nullptr, plan_as_stored(type)}
                                                : plan_column(type, {}, name, dictionaries);
    if (field.field != nullptr) {
      fields_.push_back(field.field);
    }
    field.plan.source = source;
    wanted_.children.push_back(*field.plan.wanted);
    column_.plan.children.push_back(std::move(field.plan));
  }
  column_.field = exists() ? fields_.front() : nullptr;
}

}  // namespace colstash::detail
