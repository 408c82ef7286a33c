#include "serde/predict/mapping_search.h"

#include <algorithm>
#include <cmath>

#include "serde/encodings/numbers/distinct.h"

namespace colstash::detail::predict {
namespace {

using namespace numbers;

constexpr std::size_t kMostPairs = 96;
constexpr std::size_t kFewestPairs = 6;

// Of a count of pairs, and a little more so that none is not nothing.
float log_of_count(std::size_t count) {
  static const auto kLogs = [] {
    std::array<float, kMostPairs + 1> logs{};
    for (std::size_t i = 0; i < logs.size(); ++i) {
      logs[i] = static_cast<float>(std::log2(static_cast<double>(i) + 0.25));
    }
    return logs;
  }();
  return kLogs[count];
}

std::vector<std::uint16_t> count_uses(std::span<const Code> codes, std::size_t distinct) {
  std::vector<std::uint16_t> uses(distinct);
  for (const Code code : codes) {
    ++uses[code];
  }
  return uses;
}

Diversity diversity_of(const Buffer& lanes, std::size_t population) {
  const Numbers values{kUint64, lanes.data(), lanes.size() / sizeof(std::uint64_t)};
  const Distinct distinct = find_distinct({values}, values.count, lanes.reservation()).value();
  return estimate_diversity(
      count_uses(distinct.codes.buffer.view<Code>(), distinct.entries.count()), population);
}

// Each row with the last that had its code, thinned evenly.
std::vector<RowPair> pair_up(std::span<const Code> codes, std::size_t most) {
  constexpr std::uint16_t kNone = 0xFFFF;
  std::vector<std::uint16_t> last(codes.size() + 1, kNone);
  std::vector<RowPair> pairs(codes.size());
  std::size_t found = 0;
  for (std::uint16_t row = 0; const Code code : codes) {
    pairs[found] = {last[code], row};
    found += last[code] != kNone ? 1 : 0;
    last[code] = row++;
  }
  std::vector<RowPair> kept(found < kFewestPairs ? 0 : std::min(found, most));
  for (std::size_t i = 0; i < kept.size(); ++i) {
    kept[i] = pairs[i * found / kept.size()];
  }
  return kept;
}

// For each variable, in some pairs of rows.
struct Agreements {
  Agreements(const Buffer& table, std::size_t variables, std::span<const RowPair> pairs)
      : known(variables), equal(variables) {
    search_kernels().count_agreements(table.data<std::uint8_t>(), variables, pairs, known.data(),
                                      equal.data());
  }

  std::vector<std::uint8_t> known;
  std::vector<std::uint8_t> equal;
};

}  // namespace

MappingSearch::MappingSearch(RecordFields& fields, std::size_t first, std::size_t end,
                             Reservation* scratch)
    : scratch_(scratch),
      rows_(fields.at(first).rows),
      sampled_(std::clamp<std::size_t>(rows_ / 16, 256, 2048)),
      // Fewer where the fields outnumber the rows, since each key is tried on every field.
      most_pairs_(std::clamp(32 * rows_ / (end - first), kMostPairs / 4, kMostPairs)),
      table_(scratch) {
  RowSample sample(fields, sampled_, 1, scratch);
  for (std::size_t field = first; field < end; ++field) {
    add(fields.at(field), {field, Side::nulls}, sample);
    add(fields.at(field), {field, Side::values}, sample);
  }
  if (const std::vector<Target> targets = find_targets(); !targets.empty()) {
    fill_table();
    for (std::size_t key = 0; key < variables_.size(); ++key) {
      shortlist(key, targets);
    }
  }
}

void MappingSearch::add(const Node& field, StreamName name, RowSample& sample) {
  const std::optional<CoreStream> core = find_core(field, name.side, Reach::codes);
  if (!core || Id{core->stream().encoding} == Id::constant) {
    return;
  }
  const auto integers = sample.read({.stream = name, .reach = Reach::codes});
  Distinct distinct =
      find_distinct({{signed_type(sizeof(std::int64_t)), integers.data(), sampled_}}, sampled_,
                    scratch_)
          .value();
  const auto entries = distinct.entries.buffer.view<std::int64_t>();
  const auto null =
      static_cast<Code>(std::ranges::find(entries, RowSample::kNull) - entries.begin());
  const std::span codes(distinct.codes.buffer.data<Code>(), sampled_);
  for (Code& code : codes) {
    code = code == null ? 0 : code + 1;
  }
  const std::vector<std::uint16_t> uses = count_uses(codes, entries.size() + 1);
  if (uses[0] + kFewestPairs > sampled_) {
    return;
  }

  std::int64_t low = entries[null == 0 ? 1 : 0];
  std::int64_t high = low;
  for (const std::int64_t entry : entries) {
    low = entry == RowSample::kNull ? low : std::min(low, entry);
    high = std::max(high, entry);
  }
  Variable variable{.name = name,
                    .count = core->shape.count,
                    .bytes = static_cast<double>(core->bytes.size()),
                    .key_range = static_cast<double>(high) - static_cast<double>(low) + 2,
                    .diversity = estimate_diversity(std::span(uses).subspan(1), core->shape.count),
                    .codes = std::move(distinct.codes.buffer)};
  if (variable.key_range <= static_cast<double>(Mapping::most_combinations(rows_))) {
    variable.pairs = pair_up(codes, most_pairs_);
  }
  variables_.push_back(std::move(variable));
}

double MappingSearch::Variable::bytes_per_entry() const {
  return std::max(bytes / static_cast<double>(count), std::log2(diversity.fewest) / 8);
}

// A key is taken to leave the same share of a target's entropy as it does of the surprise in two
// values being equal.
std::vector<MappingSearch::Target> MappingSearch::find_targets() const {
  std::vector<Target> targets;
  for (std::uint32_t i = 0; i < variables_.size(); ++i) {
    const Variable& variable = variables_[i];
    const auto room_after = [&](double rank_bits) {
      const Relation cheapest{variable.name, Mapping{{variable.name}, 0, rank_bits}};
      return static_cast<float>(variable.bytes - cheapest.toll(variable.count));
    };
    const double entropy = static_cast<double>(variable.count) * variable.diversity.entropy / 8;
    const double surprise = std::max(-std::log2(variable.diversity.collision), 0.01);
    if (room_after(0) > 0) {
      targets.push_back({i, room_after(0), room_after(0.1), static_cast<float>(entropy / surprise),
                         static_cast<float>(variable.bytes_per_entry())});
    }
  }
  return targets;
}

void MappingSearch::fill_table() {
  const std::size_t stride = variables_.size();
  auto* table = table_.renew<std::uint8_t>(sampled_ * stride);
  for (const Variable& variable : variables_) {
    std::uint8_t* cell = table++;
    for (const Code code : variable.codes.view<Code>()) {
      *cell = static_cast<std::uint8_t>(code < 256 ? code : code | 1);
      cell += stride;
    }
  }
}

void MappingSearch::shortlist(std::size_t key, std::span<const Target> targets) {
  const Variable& source = variables_[key];
  if (source.pairs.empty()) {
    return;
  }
  const Agreements agreements(table_, variables_.size(), source.pairs);
  const auto entries = static_cast<float>(source.diversity.fewest);
  for (const Target& target : targets) {
    const std::size_t known = agreements.known[target.variable];
    const float surprise = log_of_count(known) - log_of_count(agreements.equal[target.variable]);
    const float saving = (surprise == 0 ? target.room : target.room_with_ranks) -
                         surprise * target.bytes_per_surprise - entries * target.bytes_per_entry;
    if (saving > 0 && known >= kFewestPairs) {
      Variable& variable = variables_[target.variable];
      if (variable.keys.would_take(saving) && variable.name.field != source.name.field) {
        variable.keys.add(key, saving);
      }
    }
  }
}

// It should differ where the first key is the same and the target is not, and nowhere else.
std::optional<std::size_t> MappingSearch::second_key(const Variable& target, const Variable& first,
                                                     const Roles& roles) const {
  const Code* codes = target.codes.data<Code>();
  std::vector<RowPair> alike;
  std::vector<RowPair> unlike;
  for (const RowPair pair : first.pairs) {
    if (codes[pair[0]] != 0 && codes[pair[1]] != 0) {
      (codes[pair[0]] == codes[pair[1]] ? alike : unlike).push_back(pair);
    }
  }
  if (unlike.size() < kFewestPairs) {
    return std::nullopt;
  }
  const Agreements right(table_, variables_.size(), alike);
  const Agreements wrong(table_, variables_.size(), unlike);
  const auto most_keys = static_cast<double>(Mapping::most_combinations(rows_));
  const float surprise = log_of_count(alike.size() + unlike.size()) - log_of_count(alike.size());
  Shortlist best(1, surprise / 2);
  for (std::size_t i = 0; i < variables_.size(); ++i) {
    const Variable& second = variables_[i];
    const std::size_t pairs = right.equal[i] + wrong.equal[i];
    const float removed =
        surprise - (log_of_count(std::min(pairs + 1, kMostPairs)) - log_of_count(right.equal[i]));
    if (best.would_take(removed) && pairs >= kFewestPairs && roles.may_read(second.name) &&
        second.name.field != target.name.field && first.key_range * second.key_range <= most_keys) {
      best.add(i, removed);
    }
  }
  return best.entries().empty() ? std::nullopt : std::optional(best.entries()[0].candidate);
}

Relation MappingSearch::estimate(const Variable& target,
                                 std::span<const Variable* const> keys) const {
  Mapping mapping;
  double lists = 1;
  for (const Variable* key : keys) {
    mapping.keys.push_back(key->name);
    lists *= key->key_range;
  }
  Buffer combinations(scratch_);
  Buffer pairs(scratch_);
  combinations.reserve(sampled_ * sizeof(std::uint64_t));
  pairs.reserve(sampled_ * sizeof(std::uint64_t));
  for (std::size_t row = 0; row < sampled_; ++row) {
    if (const Code value = target.codes.data<Code>()[row]; value != 0) {
      std::uint64_t combination = 0;
      for (const Variable* key : keys) {
        combination = combination * (sampled_ + 1) + key->codes.data<Code>()[row];
      }
      combinations.push(combination);
      pairs.push(combination << 16 | value);
    }
  }
  const Diversity of_keys = diversity_of(combinations, target.count);
  const Diversity of_pairs = diversity_of(pairs, target.count);

  // Ranks share one code whatever their list, and so take more than their entropy.
  constexpr double kRankWaste = 1.15;
  constexpr double kBytesPerList = 0.2;
  const double rank_bits = kRankWaste * std::max(of_pairs.entropy - of_keys.entropy, 0.0);
  const double entries = of_keys.fewest + std::max(of_pairs.most - of_keys.most, 0.0);
  const double bytes = rank_bits * static_cast<double>(target.count) / 8 +
                       entries * target.bytes_per_entry() + lists * kBytesPerList;
  mapping.combinations = static_cast<std::size_t>(lists);
  mapping.rank_bits = rank_bits;
  Relation relation{target.name, std::move(mapping)};
  relation.expected_gain = target.bytes - bytes - relation.toll(target.count);
  return relation;
}

std::optional<Relation> MappingSearch::propose(StreamName name, const Roles& roles) {
  constexpr std::size_t kMostEstimates = 2;
  const auto target = std::ranges::lower_bound(variables_, name, {}, &Variable::name);
  if (target == variables_.end() || target->name != name) {
    return std::nullopt;
  }
  std::optional<Relation> best;
  const Variable* best_key = nullptr;
  std::size_t estimates = 0;
  for (const Shortlist::Entry& entry : target->keys.entries()) {
    const Variable* key = &variables_[entry.candidate];
    if (roles.may_read(key->name) && estimates++ < kMostEstimates) {
      Relation relation = estimate(*target, {&key, 1});
      if (!best || relation.expected_gain > best->expected_gain) {
        best = std::move(relation);
        best_key = key;
      }
    }
  }
  if (const auto second = best ? second_key(*target, *best_key, roles) : std::nullopt) {
    Relation relation =
        estimate(*target, std::array{best_key, &std::as_const(variables_[*second])});
    if (relation.expected_gain > best->expected_gain) {
      best = std::move(relation);
    }
  }
  return best && best->expected_gain > 0 ? best : std::nullopt;
}

}  // namespace colstash::detail::predict
