// A condition, in the terms of the column that it tests.
#pragma once

#include <cstdint>

#include "colstash/column.h"
#include "colstash/filter.h"
#include "serde/column/nulls.h"
#include "serde/format/outline.h"

namespace colstash::detail {

/// Which rows of a chunk match, as far as its summary shows.
enum class Matches : std::uint8_t { none, some, all };

class Predicate {
 public:
  enum class Kind : std::uint8_t { nothing, is_null, is_not_null, numbers, strings };

  /// Throws, naming the column, if the condition does not suit `field`.
  Predicate(const Condition& condition, const Field& field);

  /// Whether one predicate can stand for this and any other joinable one on the same column.
  bool is_joinable() const;
  /// Comes to match only what `other` matches too. Both must be joinable, and this stays so.
  void absorb(const Predicate& other);

  Kind kind() const { return kind_; }
  bool tests_nulls() const { return kind_ == Kind::is_null || kind_ == Kind::is_not_null; }
  /// What a null row gives.
  bool matches_null() const { return kind_ == Kind::is_null; }
  const NumberPredicate& numbers() const { return numbers_; }
  const StringPredicate& strings() const { return strings_; }

  Matches judge(const ColumnSummary& summary, std::uint64_t rows) const;
  /// Writes 1 or 0 for each row of a decoded column, and may overwrite Buffer::kPadding bytes more.
  void match(const Column& column, std::uint8_t* out) const;
  /// The same from a validity alone, which may be empty, for a predicate that tests_nulls().
  void match_nulls(Validity validity, std::span<std::uint8_t> out) const;

 private:
  void bind_numbers(const Condition& condition, const Field& field);
  void bind_strings(const Condition& condition, const Field& field);
  Matches judge_values(const ColumnSummary& summary) const;

  Kind kind_ = Kind::nothing;
  /// Dictionaries and unions keep nulls in other nodes, which the summary leaves out. A dictionary
  /// has bounds only if it uses no such null.
  bool summarised_;
  NumberType type_;
  NumberPredicate numbers_;
  StringPredicate strings_{};
};

}  // namespace colstash::detail
