#include "serde/predict/formula_search.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "serde/encodings/cost.h"
#include "serde/predict/quantity.h"
#include "serde/predict/shortlist.h"
#include "serde/schema/types.h"

namespace colstash::detail::predict {
namespace {

constexpr std::size_t kSteps = Trend::kSteps;
using Steps = std::array<double, kSteps>;

// A change under half of the resolution is no move.
Trend trend_of(const Steps& changes, double resolution) {
  Trend trend;
  for (std::size_t i = 0; i < kSteps; ++i) {
    trend.moves[i / 64] |= std::uint64_t{std::abs(changes[i]) > resolution / 2} << i % 64;
    trend.rises[i / 64] |= std::uint64_t{changes[i] > 0} << i % 64;
  }
  return trend;
}

// The median of `changes / of`, which a few wild rows do not sway. It is 0 if there is none.
double typical_ratio(const Steps& changes, const Steps& of, std::span<const bool> known) {
  constexpr std::size_t kEnough = 47;
  Steps ratios;
  std::size_t count = 0;
  for (std::size_t i = 0; i < kSteps && count < kEnough; ++i) {
    if (known[i] && of[i] != 0) {
      ratios[count++] = changes[i] / of[i];
    }
  }
  std::nth_element(ratios.begin(), ratios.begin() + count / 2, ratios.begin() + count);
  return count == 0 ? 0 : ratios[count / 2];
}

// The nearest whole number, or one over a whole number.
double simplest_near(double ratio) {
  return std::abs(ratio) > 0.7 ? std::round(ratio) : 1 / std::round(1 / ratio);
}

}  // namespace

// The search for one target's formula.
class FormulaSearch::Pursuit {
 public:
  Pursuit(const FormulaSearch& search, const Series& target, const Roles& roles)
      : search_(search),
        target_(target),
        roles_(roles),
        known_(static_cast<double>(std::ranges::count(target.known, true))) {
    for (std::size_t i = 0; i < kSteps; ++i) {
      left_[i] = target.known[i] ? target.changes[i] : 0;
      weights_[i] = target.known[i] ? kBitsScale / target.resolution : 0;
    }
    bits_ = bits_after(0, left_);
  }

  std::optional<Relation> run() {
    constexpr double kLeastProgress = 0.15;  // bits
    const double bytes_per_bit = static_cast<double>(target_.count) / 8;
    // If the column takes more than its changes suggest, so will what is left of it.
    const double shortfall = std::max(target_.bytes / (bits_ * bytes_per_bit + 1), 1.0);
    const double bytes_per_left = bytes_per_bit * std::sqrt(shortfall);
    std::optional<Relation> best;
    while (bits_ > kLeastProgress) {
      const std::optional<Candidate> next = best_term();
      if (!next || next->bits > bits_ - kLeastProgress) {
        break;
      }
      take(*next);
      Relation relation{{target_.field}, formula()};
      relation.expected_gain =
          target_.bytes - bits_ * bytes_per_left - relation.toll(target_.count);
      if (relation.expected_gain > (best ? best->expected_gain : 0)) {
        best = std::move(relation);
      }
    }
    return best;
  }

 private:
  // log2(1 + kBitsScale * |change|) averages out to the entropy of normally distributed integers.
  static constexpr double kBitsScale = 5.5;

  struct Candidate {
    Formula::Term term;
    Steps changes;  // of the term, before its coefficient
    double resolution;
    double bits;  // that each value would take with it
  };

  // A float's bits, as an integer, are close to its logarithm.
  double bits_after(double coefficient, const Steps& changes) const {
    constexpr int kMantissaBits = 52;
    constexpr int kFractionBits = 10;
    std::uint64_t total = 0;
    for (std::size_t i = 0; i < kSteps; ++i) {
      const double size = 1 + std::abs(left_[i] - coefficient * changes[i]) * weights_[i];
      total += (std::bit_cast<std::uint64_t>(size) - std::bit_cast<std::uint64_t>(1.0)) >>
               (kMantissaBits - kFractionBits);
    }
    return static_cast<double>(total) / (1 << kFractionBits) / known_;
  }

  // Whole multiples are quicker to decode, and likelier to be exact once other terms are found.
  Candidate fit(std::vector<std::size_t> fields, const Steps& changes, double resolution) const {
    constexpr double kPreference = 0.1;  // bits
    const double ratio = typical_ratio(left_, changes, target_.known);
    Candidate best{
        {ratio, std::move(fields)}, changes, resolution, bits_after(ratio, changes) + kPreference};
    const double scale = target_.resolution / resolution;
    for (const double simple : {simplest_near(ratio / scale) * scale, std::copysign(1.0, ratio)}) {
      if (const double bits = bits_after(simple, changes); bits < best.bits) {
        best.term.coefficient = simple;
        best.bits = bits;
      }
    }
    return best;
  }

  Candidate fit_product(const Series& first, const Series& second) const {
    Steps changes;
    for (std::size_t i = 0; i < kSteps; ++i) {
      changes[i] = first.changes[i] * (second.values[i] + second.changes[i]) +
                   first.values[i] * second.changes[i];
    }
    return fit({first.field, second.field}, changes, first.resolution * second.resolution);
  }

  Shortlist likely_operands() const {
    constexpr float kLeastSureness = 7;
    std::vector<float> sureness(search_.trends_.size());
    search_kernels().compare_trends(trend_of(left_, target_.resolution), search_.trends_,
                                    sureness.data());
    Shortlist likely(3, kLeastSureness);
    for (std::size_t i = 0; i < sureness.size(); ++i) {
      if (likely.would_take(sureness[i])) {
        const std::size_t field = search_.series()[i].field;
        if (field != target_.field && roles_.may_read({field})) {
          likely.add(i, sureness[i]);
        }
      }
    }
    return likely;
  }

  Formula formula() const {
    Formula taken;
    for (const Candidate& each : terms_) {
      taken.terms.push_back(each.term);
    }
    return taken;
  }

  std::optional<Candidate> best_term() const {
    std::optional<Candidate> best;
    const auto cost = [&](const Candidate& candidate) {
      const auto operands = static_cast<double>(candidate.term.fields.size());
      return candidate.bits + 8 * bytes_worth(operands * Formula::kNanosecondsPerOperand);
    };
    const auto offer = [&](Candidate candidate) {
      if (operands_ + candidate.term.fields.size() <= Formula::kMostOperands &&
          (!best || cost(candidate) < cost(*best))) {
        best = std::move(candidate);
      }
    };
    const Series* surest = nullptr;
    const Shortlist likely = likely_operands();
    for (const Shortlist::Entry& entry : likely.entries()) {
      const Series& operand = search_.series()[entry.candidate];
      offer(fit({operand.field}, operand.changes, operand.resolution));
      if (surest == nullptr) {
        surest = &operand;
      } else if (terms_.empty()) {
        offer(fit_product(*surest, operand));
      }
    }
    return best;
  }

  void subtract(double coefficient, const Steps& changes) {
    for (std::size_t i = 0; i < kSteps; ++i) {
      left_[i] -= target_.known[i] ? coefficient * changes[i] : 0;
    }
  }

  // The earlier coefficients were blurred by the term that was missing, so they are fitted again.
  void take(const Candidate& next) {
    subtract(next.term.coefficient, next.changes);
    bits_ = bits_after(0, left_);
    terms_.push_back(next);
    operands_ += next.term.fields.size();
    for (std::size_t refits = terms_.size() == 1 ? 0 : 2 * terms_.size(), i = 0; i < refits; ++i) {
      Candidate& old = terms_[i % terms_.size()];
      subtract(-old.term.coefficient, old.changes);
      if (Candidate better = fit(old.term.fields, old.changes, old.resolution);
          better.bits < bits_) {
        old = std::move(better);
      }
      subtract(old.term.coefficient, old.changes);
      bits_ = bits_after(0, left_);
    }
  }

  const FormulaSearch& search_;
  const Series& target_;
  const Roles& roles_;
  double known_;
  Steps weights_;
  std::vector<Candidate> terms_;
  std::size_t operands_ = 0;
  Steps left_;   // the target's changes, less the formula's
  double bits_;  // that each value takes with the formula
};

FormulaSearch::FormulaSearch(RecordFields& fields, std::size_t first, std::size_t end,
                             Reservation* scratch)
    : series_(scratch) {
  series_.reserve((end - first) * sizeof(Series));
  RowSample sample(fields, kSteps, 2, scratch);
  for (std::size_t field = first; field < end; ++field) {
    add(fields.at(field), field, sample);
  }
}

void FormulaSearch::add(const Node& node, std::size_t field, RowSample& sample) {
  constexpr std::ptrdiff_t kFewestKnown = 24;
  const Layout layout = layout_of(node.field->type);
  if (layout != Layout::fixed && layout != Layout::list) {
    return;
  }
  const std::optional<Quantity> quantity = quantity_of(node, field, series_.reservation());
  if (!quantity) {
    return;
  }
  const std::span<const std::int64_t> integers = sample.read(quantity->operand);
  const auto is_known = [](std::int64_t integer) { return integer != RowSample::kNull; };
  const auto usual = std::find_if(integers.begin() + kSteps, integers.end(), is_known);
  if (usual == integers.end()) {
    return;
  }

  Series series{field, node.valid_rows(), static_cast<double>(node.values.size())};
  std::uint64_t divisor = 0;
  for (std::size_t i = 0; i < kSteps; ++i) {
    const std::int64_t from = is_known(integers[2 * i]) ? integers[2 * i] : *usual;
    const std::int64_t to = is_known(integers[2 * i + 1]) ? integers[2 * i + 1] : *usual;
    const std::uint64_t distance = static_cast<std::uint64_t>(std::max(from, to)) -
                                   static_cast<std::uint64_t>(std::min(from, to));
    if (divisor == 0 || (divisor != 1 && distance % divisor != 0)) {
      divisor = std::gcd(divisor, distance);
    }
    series.values[i] = quantity->origin + static_cast<double>(from) * quantity->unit;
    series.changes[i] =
        static_cast<double>(distance) * (to < from ? -quantity->unit : quantity->unit);
    series.known[i] = is_known(integers[2 * i]) && is_known(integers[2 * i + 1]);
  }
  if (divisor != 0 && std::ranges::count(series.known, true) >= kFewestKnown) {
    series.resolution = static_cast<double>(divisor) * quantity->unit;
    trends_.push_back(trend_of(series.changes, series.resolution));
    series_.push(series);
  }
}

std::optional<Relation> FormulaSearch::propose(StreamName name, const Roles& roles) const {
  const auto target = std::ranges::lower_bound(series(), name.field, {}, &Series::field);
  if (name.side != Side::values || target == series().end() || target->field != name.field ||
      target->bytes <= Relation{name, Formula{{{1, {0}}}}}.toll(target->count)) {
    return std::nullopt;
  }
  return Pursuit(*this, *target, roles).run();
}

}  // namespace colstash::detail::predict
