// Holds a decoder to the plain values.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "serde/encodings/numbers/columns.h"

namespace colstash::detail::numbers {

/// Opens the one stream in `bytes`, as if it came from outside.
std::unique_ptr<NumberDecoder> open_untrusted(const Buffer& bytes, NumberType type,
                                              std::size_t count, Reservation* scratch = nullptr);

/// Seeded questions about a column, which it borrows, and their right answers.
class Answers {
 public:
  Answers(const TestColumn& column, Random& random);

  void check_bounds(const KeyRange& bounds) const;
  /// Checks read(), gather(), match() and add_to().
  void check(NumberDecoder& decoder) const;

 private:
  struct Stretch {
    std::size_t begin;
    std::size_t count;
  };
  struct Selection {
    std::vector<std::uint32_t> positions{};
    Buffer values{};
  };
  struct Filter {
    NumberPredicate predicate;
    std::vector<std::uint8_t> matches;
  };

  void add_filter(NumberPredicate predicate, const std::vector<Int256>& keys);
  void add_filters(const std::vector<Int256>& keys, Random& random);
  void check_range_sums(NumberDecoder& decoder, Positions bounds) const;
  void check_sum(const NumberSum& sum) const;

  const TestColumn& column_;
  KeyRange bounds_;
  std::vector<Stretch> stretches_;
  std::vector<Selection> selections_;
  std::vector<Filter> filters_;
  NumberSum sum_;
  double sum_of_finite_magnitudes_ = 0;
};

}  // namespace colstash::detail::numbers
