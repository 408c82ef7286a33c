#include "serde/read/value_sets.h"

#include <algorithm>
#include <iterator>
#include <string>
#include <utility>

namespace colstash::detail {
namespace {

using Kind = StringPredicate::Kind;

// A set as the lowest value in it, the lowest above that which is not, and so on.
template <class Value>
using Edges = std::vector<Value>;

template <class Value>
Edges<Value> inverted(Edges<Value> edges, const Value& lowest) {
  if (!edges.empty() && edges.front() == lowest) {
    edges.erase(edges.begin());
  } else {
    edges.insert(edges.begin(), lowest);
  }
  return edges;
}

// Sweeps up through the edges of all the sets, counting how many of them it is in.
template <class Value>
Edges<Value> joined(const std::vector<Edges<Value>>& sets, bool any) {
  struct Step {
    const Value* value;
    int change;
  };
  std::vector<Step> steps;
  for (const Edges<Value>& set : sets) {
    for (std::size_t i = 0; i < set.size(); ++i) {
      steps.push_back({&set[i], i % 2 == 0 ? 1 : -1});
    }
  }
  std::ranges::sort(steps, {}, [](const Step& step) -> const Value& { return *step.value; });
  const std::ptrdiff_t needed = any ? 1 : std::ssize(sets);
  std::ptrdiff_t inside = 0;
  Edges<Value> edges;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    inside += steps[i].change;
    const bool is_last_here = i + 1 == steps.size() || *steps[i + 1].value != *steps[i].value;
    if (is_last_here && (inside >= needed) != (edges.size() % 2 != 0)) {
      edges.push_back(*steps[i].value);
    }
  }
  return edges;
}

Edges<Int256> edges_of(const NumberPredicate& set, const KeyRange& keys) {
  Edges<Int256> edges;
  for (const KeyRange& range : set) {
    edges.push_back(range.low);
    if (range.high != keys.high) {
      edges.push_back(range.high + 1);
    }
  }
  return edges;
}

NumberPredicate numbers_of(const Edges<Int256>& edges, const KeyRange& keys) {
  NumberPredicate set;
  for (std::size_t i = 0; i < edges.size(); i += 2) {
    set.push_back({edges[i], i + 1 == edges.size() ? keys.high : edges[i + 1] - 1});
  }
  return set;
}

// The string just above another is that one with a zero byte after it.
Edges<std::string> edges_of(StringPredicate set) {
  if (set.kind == Kind::within) {
    return std::move(set.operands);
  }
  Edges<std::string> edges;
  for (const std::string& value : set.operands) {
    if (!edges.empty() && edges.back() == value) {
      edges.pop_back();
    } else {
      edges.push_back(value);
    }
    edges.push_back(value + '\0');
  }
  return set.kind == Kind::one_of ? std::move(edges) : inverted(std::move(edges), {});
}

// The members of a set, if each of its ranges is one string.
std::optional<std::vector<std::string>> listed(const Edges<std::string>& edges) {
  std::vector<std::string> members;
  for (std::size_t i = 0; i < edges.size(); i += 2) {
    if (i + 1 == edges.size() || edges[i + 1] != edges[i] + '\0') {
      return std::nullopt;
    }
    members.push_back(edges[i]);
  }
  return members;
}

StringPredicate strings_of(Edges<std::string> edges) {
  if (auto members = listed(edges)) {
    return {Kind::one_of, *std::move(members)};
  }
  if (auto others = listed(inverted(edges, {})); others && !others->empty()) {
    return {Kind::not_equal, *std::move(others)};
  }
  return {Kind::within, std::move(edges)};
}

}  // namespace

NumberPredicate complement(const NumberPredicate& set, const KeyRange& keys) {
  return numbers_of(inverted(edges_of(set, keys), keys.low), keys);
}

StringPredicate complement(StringPredicate set) {
  if (set.pattern) {
    set.kind = set.kind == Kind::like ? Kind::not_like : Kind::like;
    return set;
  }
  return strings_of(inverted(edges_of(std::move(set)), {}));
}

NumberPredicate join_sets(const std::vector<NumberPredicate>& sets, const KeyRange& keys,
                          bool any) {
  std::vector<Edges<Int256>> edges;
  edges.reserve(sets.size());
  for (const NumberPredicate& set : sets) {
    edges.push_back(edges_of(set, keys));
  }
  return numbers_of(joined(edges, any), keys);
}

// Lists and ranges become one set, which is tested before any pattern.
StringPredicate join_sets(std::vector<StringPredicate> sets, bool any) {
  StringPredicate result{any ? Kind::any_of : Kind::all_of};
  std::vector<Edges<std::string>> edges;
  const auto add = [&](StringPredicate& set) {
    if (set.pattern || !set.parts.empty()) {
      result.parts.push_back(std::move(set));
    } else {
      edges.push_back(edges_of(std::move(set)));
    }
  };
  for (StringPredicate& set : sets) {
    if (set.kind == result.kind) {
      std::ranges::for_each(set.parts, add);
    } else {
      add(set);
    }
  }
  if (!edges.empty()) {
    result.parts.insert(result.parts.begin(), strings_of(joined(edges, any)));
  }
  return result.parts.size() == 1 ? std::move(result.parts.front()) : std::move(result);
}

}  // namespace colstash::detail
