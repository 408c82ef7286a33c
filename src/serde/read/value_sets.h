// Not, and and or of the sets of values that predicates match.
#pragma once

#include <vector>

#include "serde/encodings/numbers.h"
#include "serde/encodings/strings.h"

namespace colstash::detail {

/// `keys` are all that the type has.
NumberPredicate complement(const NumberPredicate& set, const KeyRange& keys);
/// Not for an all_of or an any_of.
StringPredicate complement(StringPredicate set);

/// What is in any, or else in all, of one or more sets.
NumberPredicate join_sets(const std::vector<NumberPredicate>& sets, const KeyRange& keys, bool any);
StringPredicate join_sets(std::vector<StringPredicate> sets, bool any);

}  // namespace colstash::detail
