// Which columns ScanOptions::dictionaries gives as dictionaries.
#pragma once

#include <map>
#include <set>
#include <string>

#include "colstash/block.h"

namespace colstash::detail {

using ColumnNames = std::set<std::string, std::less<>>;
/// For each column of a block that has been judged, whether its text repeats.
using TextVerdicts = std::map<std::string, bool>;

/// Whether use_dictionaries() could change a scan's schema.
bool has_text_columns(const Schema& batches);

/// The text columns of a scan's schema that have few distinct values in the first rows of `block`.
/// Each is judged alone, and by its values: not by how they are encoded, nor where chunks end.
/// Those that are not yet in `verdicts` are added to them.
ColumnNames find_repetitive_text(const Block& block, const Schema& batches, TextVerdicts& verdicts);

/// Makes dictionaries of those text columns of a scan's schema, and returns whether there are any.
bool use_dictionaries(const ColumnNames& names, Schema& batches);

}  // namespace colstash::detail
