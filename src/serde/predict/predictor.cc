#include "serde/predict/predictor.h"

#include <algorithm>
#include <map>

#include "memory/float_state.h"
#include "serde/encodings/numbers/chooser.h"
#include "serde/predict/formula_search.h"
#include "serde/predict/mapping_search.h"

namespace colstash::detail::predict {

struct Findings {
  std::vector<Relation> relations;
  int uses_left;  ///< Chunks that may follow them before there is another search.
};

namespace {

using namespace numbers;

// Each field is compared with every other of its group, whose samples are all held at once.
constexpr std::size_t kSmallestGroup = 8;
constexpr std::size_t kLargestGroup = 2048;
constexpr std::size_t kSampleBytesPerField = 3584;
constexpr int kUsesOfSearch = 15;
// For a stream whose sources keep being taken as targets.
constexpr int kMostRetries = 3;

class Predictor final : public RecordFields {
 public:
  Predictor(std::span<const Node> fields, Reservation* scratch, UsedEncodings& used)
      : fields_(fields), scratch_(scratch), used_(used), roles_(fields_.size()) {}

  std::size_t size() const override { return fields_.size(); }
  Node at(std::size_t index) override {
    Node node = fields_[index];
    node.record = this;
    return node;
  }

  // Whether most of the relations still hold.
  bool follow(const std::vector<Relation>& relations) {
    for (const Relation& relation : relations) {
      attempt(relation);
    }
    return 2 * relations_.size() >= relations.size();
  }

  void search() {
    std::uint64_t plain_bytes = 0;
    for (const Node& field : fields_) {
      plain_bytes += decoded_bytes(*field.field, field.rows);
    }
    const std::size_t most =
        std::clamp<std::size_t>(plain_bytes / kSampleBytesPerField, kSmallestGroup, kLargestGroup);
    const std::size_t groups = (size() + most - 1) / most;
    for (std::size_t group = 0; group < groups; ++group) {
      search(group * size() / groups, (group + 1) * size() / groups);
    }
  }

  const std::vector<Relation>& relations() const { return relations_; }
  std::vector<Replacement> take_replacements() {
    std::ranges::sort(replacements_, {}, &Replacement::target);
    return std::move(replacements_);
  }

 private:
  // Best first. Of two that are as good, the later field is predicted from the earlier.
  using Queue = std::multimap<std::pair<double, StreamName>, Relation, std::greater<>>;

  void search(std::size_t first, std::size_t end) {
    const std::span<const Node> group = fields_.subspan(first, end - first);
    const auto has_numbers = [](const Node& node) {
      return !node.null_mask.empty() || find_core(node, Side::values, Reach::codes);
    };
    if (std::ranges::count_if(group, has_numbers) < 2) {
      return;
    }
    MappingSearch mappings(*this, first, end, scratch_);
    const FormulaSearch formulas(*this, first, end, scratch_);
    std::vector<Relation> found;
    for (std::size_t field = first; field < end; ++field) {
      for (const auto& relation :
           {mappings.propose({field, Side::values}, roles_),
            mappings.propose({field, Side::nulls}, roles_), formulas.propose({field}, roles_)}) {
        if (relation) {
          found.push_back(*relation);
        }
      }
    }

    std::map<StreamName, int> retries;
    for (Queue queue = in_order(found); !queue.empty();) {
      const auto next = queue.extract(queue.begin());
      const auto [priority, target] = next.key();
      const Relation& relation = next.mapped();
      if (roles_.allow(relation)) {
        attempt(relation);
      } else if (roles_.may_predict(target) && retries[target]++ < kMostRetries) {
        const bool maps = std::holds_alternative<Mapping>(relation.rule);
        if (const auto other =
                maps ? mappings.propose(target, roles_) : formulas.propose(target, roles_)) {
          const double lost = relation.expected_gain - other->expected_gain;
          queue.emplace(std::pair(priority - lost, target), *other);
        }
      }
    }
  }

  // A stream that is predicted is lost as a source, though others may often stand in for it.
  static Queue in_order(const std::vector<Relation>& relations) {
    constexpr double kShareLost = 0.5;
    std::map<StreamName, double> worth_as_source;
    for (const Relation& relation : relations) {
      for (const StreamName source : relation.sources()) {
        worth_as_source[source] += relation.expected_gain;
        if (source.side == Side::values) {
          worth_as_source[{source.field, Side::nulls}] += relation.expected_gain;
        }
      }
    }
    Queue queue;
    for (const Relation& relation : relations) {
      const double lost = kShareLost * worth_as_source[relation.target];
      queue.emplace(std::pair(relation.expected_gain - lost, relation.target), relation);
    }
    return queue;
  }

  // Keeps the relation if it really pays. It may have been found in another chunk.
  void attempt(Relation relation) {
    const Node node = at(relation.target.field);
    const bool maps = std::holds_alternative<Mapping>(relation.rule);
    const Reach reach = maps ? Reach::codes : Reach::quantities;
    const auto has_core = [&](StreamName name) {
      return find_core(fields_[name.field], name.side, reach).has_value();
    };
    if (!has_core(relation.target) || !std::ranges::all_of(relation.sources(), has_core)) {
      return;
    }
    const CoreStream core = find_core(node, relation.target.side, reach).value();
    Siblings siblings(node, relation.target.side, {.scratch = scratch_});
    UsedEncodings used;
    if (!relation.precedent) {
      relation.precedent = std::make_shared<Precedent>();
    }
    const Choice choice{.scratch = scratch_, .precedent = relation.precedent.get(), .used = &used};
    Buffer predicted(scratch_);
    if (!(maps ? write_mapped(std::get<Mapping>(relation.rule), core, siblings, choice, predicted)
               : write_formula(std::get<Formula>(relation.rule), core, *node.field, siblings,
                               choice, predicted)) ||
        static_cast<double>(predicted.size()) + relation.toll(core.shape.count) >=
            static_cast<double>(core.bytes.size())) {
      return;
    }
    Buffer stream(scratch_);
    core.write_replaced(predicted.view(), stream);
    replacements_.push_back({relation.target, relation.sources(), std::move(stream)});
    roles_.assign(relation);
    relations_.push_back(std::move(relation));
    note_use(&used_, used);
  }

  std::span<const Node> fields_;
  Reservation* scratch_;
  UsedEncodings& used_;
  Roles roles_;
  std::vector<Relation> relations_;
  std::vector<Replacement> replacements_;
};

}  // namespace

std::vector<Replacement> predict_fields(std::span<const Node> fields, History& history,
                                        Reservation* scratch, UsedEncodings& used) {
  Predictor predictor(fields, scratch, used);
  return with_standard_floats([&] {
    if (history && history->uses_left > 0 && predictor.follow(history->relations)) {
      --history->uses_left;
    } else {
      predictor.search();
      history = std::make_shared<Findings>(Findings{predictor.relations(), kUsesOfSearch});
    }
    return predictor.take_replacements();
  });
}

}  // namespace colstash::detail::predict
