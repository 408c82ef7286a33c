#include "serde/predict/relation.h"

#include <algorithm>

#include "serde/encodings/cost.h"

namespace colstash::detail::predict {

std::vector<StreamName> Relation::sources() const {
  if (const auto* mapping = std::get_if<Mapping>(&rule)) {
    return mapping->keys;
  }
  std::vector<StreamName> operands;
  for (const Formula::Term& term : std::get<Formula>(rule).terms) {
    for (const std::size_t field : term.fields) {
      operands.push_back({field});
    }
  }
  return operands;
}

double Relation::toll(std::size_t count) const {
  constexpr double kNanosecondsToOpen = 2000;
  return bytes_worth(kNanosecondsToOpen +
                     std::visit([&](const auto& known) { return known.nanoseconds(count); }, rule));
}

bool Roles::allow(const Relation& relation) const {
  return may_predict(relation.target) &&
         std::ranges::all_of(relation.sources(), [&](StreamName name) { return may_read(name); });
}

void Roles::assign(const Relation& relation) {
  roles_[relation.target.index()] = Role::predicted;
  for (const StreamName source : relation.sources()) {
    roles_[source.index()] = Role::source;
    roles_[StreamName{source.field, Side::nulls}.index()] = Role::source;
  }
}

}  // namespace colstash::detail::predict
