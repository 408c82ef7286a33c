// The encoding `formula`: a sum of multiples of other columns, or of their products, and what each
// value differs from that by.
#pragma once

#include <memory>
#include <vector>

#include "serde/predict/siblings.h"

namespace colstash::detail::predict {

/// In the columns' own units, so that it holds however a chunk scales them.
struct Formula {
  static constexpr std::size_t kMostOperands = 4;
  static constexpr double kNanosecondsPerOperand = 1.1;

  struct Term {
    double coefficient;
    std::vector<std::size_t> fields;  ///< One, or two to be multiplied.
  };

  std::vector<Term> terms;

  std::size_t operand_count() const;
  /// The time that it adds to a stream of `count` values.
  double nanoseconds(std::size_t count) const {
    return kNanosecondsPerOperand * static_cast<double>(operand_count() * count);
  }
};

/// Appends the stream that replaces the `core` of a `field`. Returns false if that, or one of the
/// formula's columns, does not hold quantities.
bool write_formula(const Formula& formula, const CoreStream& core, const Field& field,
                   Siblings& siblings, const numbers::Choice& choice, Buffer& out);

std::unique_ptr<NumberDecoder> open_formula(ByteReader& payload, numbers::Shape shape,
                                            Siblings& siblings);

}  // namespace colstash::detail::predict
