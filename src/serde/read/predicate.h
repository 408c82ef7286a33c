// A condition, in the terms of the column that it tests.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "colstash/column.h"
#include "colstash/filter.h"
#include "serde/column/nulls.h"
#include "serde/format/outline.h"

namespace colstash::detail {

/// Which rows of a chunk match, as far as its summary shows.
enum class Matches : std::uint8_t { none, some, all };

/// Throws unless the test has a known operator, and as many operands as that takes.
void check_operands(const Condition& test);

/// The values for which a condition is true, and whether it is for null.
class Predicate {
 public:
  /// For a test other than `between`; or, if `negated`, for the rows where that is false. Throws,
  /// naming the column, if it does not suit `field`.
  Predicate(const Condition& test, const Field& field, bool negated = false);

  /// Matches what any, or else all, of one or more predicates of one column match.
  static Predicate joined(std::vector<Predicate> predicates, bool any);

  /// Whether it needs to know no more of a row than whether that is null.
  bool tests_nulls() const { return values_ == Values::none || values_ == Values::all; }
  /// What a null row gives.
  bool matches_null() const { return matches_null_; }
  /// Whether every row gives that.
  bool is_constant() const { return values_ == (matches_null_ ? Values::all : Values::none); }
  const NumberPredicate& numbers() const { return numbers_; }
  const StringPredicate& strings() const { return strings_; }

  Matches judge(const ColumnSummary& summary, std::uint64_t rows) const;
  /// Writes 1 or 0 for each row of a decoded column, and may overwrite Buffer::kPadding bytes more.
  void match(const Column& column, std::uint8_t* out) const;
  /// The same from a validity alone, which may be empty, for a predicate that tests_nulls().
  void match_nulls(Validity validity, std::span<std::uint8_t> out) const;
  /// Overwrites the flags of the rows that are null.
  void settle_nulls(Validity validity, std::uint8_t* flags) const;

 private:
  enum class Values : std::uint8_t { none, all, numbers, strings };

  void bind_numbers(const Condition& test, const Field& field);
  void bind_strings(const Condition& test, const Field& field);
  void negate(const Condition& test);
  void set(NumberPredicate numbers);
  void set(StringPredicate strings);
  Matches judge_values(const ColumnSummary& summary) const;

  Values values_ = Values::none;
  bool matches_null_ = false;
  /// Dictionaries and unions keep nulls in other nodes, which the summary leaves out. A dictionary
  /// has bounds only if it uses no such null.
  bool summarised_;
  NumberType type_;
  NumberPredicate numbers_;
  StringPredicate strings_{};
};

}  // namespace colstash::detail
