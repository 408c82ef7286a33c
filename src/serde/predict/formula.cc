#include "serde/predict/formula.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "serde/encodings/numbers/derived.h"
#include "serde/encodings/numbers/reduce_kernels.h"
#include "serde/encodings/numbers/sampling.h"
#include "serde/predict/quantity.h"
#include "serde/predict/row_kernels.h"
#include "serde/predict/stretch.h"

namespace colstash::detail::predict {
namespace {

using namespace numbers;

constexpr EncodingSet kForResiduals = ~set_of(Id::repeats);
constexpr std::size_t kIntegerSize = sizeof(std::int64_t);

// The product of its operands, times `whole + fraction / 2^64`, rounded.
struct StoredTerm {
  std::vector<Operand> operands;
  std::uint64_t whole = 0;
  std::uint64_t fraction = 0;  // signed
};

// The sum of the terms is multiplied by `step`.
struct StoredFormula {
  std::uint64_t step = 1;
  std::vector<StoredTerm> terms;

  void write(Buffer& out) const {
    write_varint(out, step);
    write_varint(out, terms.size());
    for (const StoredTerm& term : terms) {
      write_lane(out, term.whole, kIntegerSize);
      write_lane(out, term.fraction, kIntegerSize);
      write_varint(out, term.operands.size());
      for (const Operand& operand : term.operands) {
        write_varint(out, operand.stream.field);
        write_varint(out, operand.places);
        write_lane(out, operand.base, kIntegerSize);
      }
    }
  }

  static StoredFormula read(ByteReader& payload) {
    StoredFormula formula{.step = payload.varint(), .terms = {}};
    formula.terms.resize(read_count(payload, Formula::kMostOperands));
    std::size_t operands_left = Formula::kMostOperands;
    for (StoredTerm& term : formula.terms) {
      term.whole = read_lane(payload, kIntegerSize);
      term.fraction = read_lane(payload, kIntegerSize);
      term.operands.resize(read_count(payload, operands_left));
      require_sound(!term.operands.empty(), "a formula has a term of nothing");
      operands_left -= term.operands.size();
      for (Operand& operand : term.operands) {
        operand.stream.field = payload.varint();
        operand.places = static_cast<unsigned>(read_count(payload, 255));
        operand.base = read_lane(payload, kIntegerSize);
      }
    }
    return formula;
  }
};

class Evaluator {
 public:
  Evaluator(StoredFormula formula, Siblings& siblings) : formula_(std::move(formula)) {
    for (const StoredTerm& term : formula_.terms) {
      for (const Operand& operand : term.operands) {
        operands_.push_back(siblings.open(operand));
      }
    }
  }

  // Adds `sign` times the formula to the lanes. As many integers must fit a tile.
  void add(const Rows& rows, std::uint64_t sign, std::size_t width, void* lanes) {
    Tile tile;
    const std::span values(static_cast<std::uint64_t*>(tile.data()), rows.size());
    auto operand = operands_.begin();
    for (const StoredTerm& term : formula_.terms) {
      rows.fetch(**operand++, values.data());
      for (std::size_t more = term.operands.size() - 1; more > 0; --more) {
        multiply(rows, **operand++, values);
      }
      std::uint64_t factor = sign * formula_.step;
      if (term.fraction == 0) {
        factor *= term.whole;
      } else {
        scale(term.whole, static_cast<std::int64_t>(term.fraction), values);
      }
      row_kernels(width).add_multiples(values.data(), values.size(), factor, lanes);
    }
  }

 private:
  static void multiply(const Rows& rows, NumberDecoder& operand, std::span<std::uint64_t> values) {
    Tile tile;
    rows.fetch(operand, tile.data());
    const auto* factor = static_cast<const std::uint64_t*>(tile.data());
    for (std::uint64_t& value : values) {
      value *= *factor++;
    }
  }

  static void scale(std::uint64_t whole, std::int64_t fraction, std::span<std::uint64_t> values) {
    constexpr __int128_t kHalf = __int128_t{1} << 63;
    for (std::uint64_t& value : values) {
      const __int128_t part = __int128_t{static_cast<std::int64_t>(value)} * fraction;
      value = value * whole + static_cast<std::uint64_t>((part + kHalf) >> 64);
    }
  }

  StoredFormula formula_;
  std::vector<std::unique_ptr<NumberDecoder>> operands_;  // those of all the terms
};

class FormulaDecoder final : public StretchDecoder {
 public:
  FormulaDecoder(const StoredFormula& formula, ByteReader& payload, Shape shape, Siblings& siblings)
      : StretchDecoder(shape, kIntegerSize),
        evaluator_(formula, siblings),
        centre_(read_lane(payload, width())),
        residuals_(open_derived(payload, {signed_type(width()), size()}, siblings.options())) {
    for (const StoredTerm& term : formula.terms) {
      const char* separator = sources_.empty() ? "" : ", ";
      for (const Operand& operand : term.operands) {
        sources_ += std::exchange(separator, " * ") + siblings.name(operand.stream);
      }
    }
  }

  std::string describe() const override {
    return message(kFormulaName, "[", sources_, "](", residuals_->describe(), ")");
  }

 private:
  void decode(const Rows& rows, void* out) override {
    rows.fetch(*residuals_, out);
    if (centre_ != 0) {
      row_kernels(width()).add_constant(centre_, rows.size(), out);
    }
    evaluator_.add(rows, 1, width(), out);
  }

  Evaluator evaluator_;
  std::uint64_t centre_;
  std::unique_ptr<NumberDecoder> residuals_;
  std::string sources_;
};

// Of a few of the lanes, taken as signed.
std::int64_t median(const Numbers& lanes) {
  constexpr std::size_t kPolled = 15;
  Tile storage;
  const Numbers polled = spread_out(lanes, kPolled, storage);
  std::vector<std::int64_t> values(polled.count);
  for (std::size_t i = 0; i < polled.count; ++i) {
    const std::size_t width = lanes.type.width;
    values[i] = static_cast<std::int64_t>(sign_extend(lane_at(polled.values, i, width), width));
  }
  std::ranges::sort(values);
  return values[values.size() / 2];
}

// A null counts as its operand's base, so that should be a usual value.
Quantity centred(const Quantity& quantity, std::size_t rows, Siblings& siblings) {
  constexpr std::size_t kPolled = 64;
  const std::size_t count = std::min(kPolled, rows);
  Tile tile;
  siblings.open(quantity.operand)->read((rows - count) / 2, count, tile.data());
  auto* first = static_cast<std::int64_t*>(tile.data());
  const auto known = static_cast<std::size_t>(std::remove(first, first + count, 0) - first);
  return quantity.shifted(known == 0 ? 0 : median({signed_type(kIntegerSize), first, known}));
}

// Only a product needs its operands to be 0 where their columns are.
Quantity from_zero(const Quantity& quantity) {
  const double zero = -quantity.origin / quantity.unit;
  return quantity.shifted(std::abs(zero) < 0x1p62 ? std::llround(zero) : 0);
}

bool set_ratio(double ratio, StoredTerm& term) {
  constexpr double kRoundingError = 1e-12;
  if (!(std::abs(ratio) < 0x1p51)) {
    return false;
  }
  const double whole = std::floor(ratio + 0.5);
  term.whole = static_cast<std::uint64_t>(std::llround(whole));
  if (std::abs(ratio - whole) > kRoundingError * std::abs(ratio)) {
    term.fraction = static_cast<std::uint64_t>(std::llround((ratio - whole) * 0x1p64));
  }
  return true;
}

std::optional<StoredFormula> in_lanes(const Formula& formula, const Numbers& target, double unit,
                                      Siblings& siblings) {
  StoredFormula stored{.step = common_divisor(target, extent_of(target)), .terms = {}};
  for (const Formula::Term& term : formula.terms) {
    double ratio = term.coefficient / (unit * static_cast<double>(stored.step));
    StoredTerm& stored_term = stored.terms.emplace_back();
    for (const std::size_t field : term.fields) {
      const auto quantity = quantity_of(siblings.field(field), field, siblings.options().scratch);
      if (!quantity) {
        return std::nullopt;
      }
      const bool alone = term.fields.size() == 1;
      stored_term.operands.push_back(
          (alone ? centred(*quantity, target.count, siblings) : from_zero(*quantity)).operand);
      ratio *= quantity->unit;
    }
    if (!set_ratio(ratio, stored_term)) {
      return std::nullopt;
    }
  }
  return stored;
}

bool write_integers(const Formula& formula, const CoreStream& core, double unit, Siblings& siblings,
                    const Choice& choice, Buffer& out) {
  const std::size_t width = core.shape.type.width;
  const std::size_t rows = core.shape.count;
  OwnedLanes lanes = core.decode(choice.scratch);
  const std::optional<StoredFormula> stored = in_lanes(formula, lanes.view(), unit, siblings);
  if (!stored) {
    return false;
  }
  Evaluator evaluator(*stored, siblings);
  for_each_tile(rows, kIntegerSize, [&](std::size_t first, std::size_t count) {
    evaluator.add({first, count}, ~std::uint64_t{0}, width, advance(lanes.data(), first, width));
  });
  // Residuals are signed, and must not straddle the place where lanes wrap.
  lanes.type = signed_type(width);
  const auto centre = width == kIntegerSize ? 0 : static_cast<std::uint64_t>(median(lanes.view()));
  row_kernels(width).add_constant(0 - centre, rows, lanes.data());

  write_stream(out, static_cast<EncodingId>(Id::formula), [&] {
    stored->write(out);
    write_lane(out, centre, width);
    write_derived(std::move(lanes), choice.child(0, kForResiduals), out);
  });
  note_use(choice.used, static_cast<EncodingId>(Id::formula));
  return true;
}

}  // namespace

std::size_t Formula::operand_count() const {
  std::size_t count = 0;
  for (const Term& term : terms) {
    count += term.fields.size();
  }
  return count;
}

// Floats that are not stored as digits yet become so, and those are predicted.
bool write_formula(const Formula& formula, const CoreStream& core, const Field& field,
                   Siblings& siblings, const Choice& choice, Buffer& out) {
  if (!is_floating(core.shape.type)) {
    return write_integers(formula, core, unit_of(core, field), siblings, choice, out);
  }
  Buffer decimals(choice.scratch);
  Buffer predicted(choice.scratch);
  const auto digits = write_digits(core.decode(choice.scratch).view(), choice.scratch, decimals);
  if (!digits ||
      !write_integers(formula, *digits, unit_of(*digits, field), siblings, choice, predicted)) {
    return false;
  }
  digits->write_replaced(predicted.view(), out);
  return true;
}

std::unique_ptr<NumberDecoder> open_formula(ByteReader& payload, Shape shape, Siblings& siblings) {
  return std::make_unique<FormulaDecoder>(StoredFormula::read(payload), payload, shape, siblings);
}

}  // namespace colstash::detail::predict
