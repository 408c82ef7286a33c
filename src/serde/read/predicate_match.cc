// Tests decoded columns. Only dictionaries and unions come this way: the rest are tested encoded.
#include <algorithm>

#include "serde/column/column_filling.h"
#include "serde/column/column_rows.h"
#include "serde/read/predicate.h"

namespace colstash::detail {
namespace {

Buffer match_all(const Predicate& predicate, const Column& column, Reservation* reservation) {
  Buffer matches(reservation);
  predicate.match(column, matches.extend<std::uint8_t>(column.size()));
  return matches;
}

// Testing every entry for each chunk would cost the square of the rows, if most rows have their
// own.
void match_used_entries(const Predicate& predicate, const Column& column, std::uint8_t* out) {
  const Column& entries = *column.dictionary();
  Reservation* scratch = buffers_of(column).values.reservation();
  Column used = make_column(entries.field(), scratch);
  make_empty(used);
  buffers_of(used).values.reserve(0);  // kernels read the padding, even after empty strings
  for (std::size_t row = 0; row < column.size(); ++row) {
    if (!column.is_null(row)) {
      append_rows(entries, dictionary_index(column, row), 1, used);
    }
  }
  const Buffer matches = match_all(predicate, used, scratch);
  const auto* next = matches.data<std::uint8_t>();
  for (std::size_t row = 0; row < column.size(); ++row) {
    out[row] = column.is_null(row) ? std::uint8_t{predicate.matches_null()} : *next++;
  }
}

void match_dictionary(const Predicate& predicate, const Column& column, std::uint8_t* out) {
  // Copying an entry costs about as much as testing this many where they are.
  constexpr std::size_t kEntriesPerCopy = 8;
  if (column.dictionary()->size() > kEntriesPerCopy * column.size()) {
    return match_used_entries(predicate, column, out);
  }
  const Buffer entries =
      match_all(predicate, *column.dictionary(), buffers_of(column).values.reservation());
  const std::uint8_t for_null = predicate.matches_null() ? 1 : 0;
  with_dictionary_indices(column, [&](auto indices) {
    for (std::size_t row = 0; row < indices.size(); ++row) {
      out[row] = column.is_null(row) ? for_null : entries.data<std::uint8_t>()[indices[row]];
    }
  });
}

void match_alternatives(const Predicate& predicate, const Column& column, std::uint8_t* out) {
  std::vector<Buffer> alternatives;
  for (const Column& child : column.children()) {
    alternatives.push_back(match_all(predicate, child, buffers_of(column).values.reservation()));
  }
  const std::span<const std::uint8_t> tags = column.values<std::uint8_t>();
  for (std::size_t row = 0; row < tags.size(); ++row) {
    out[row] = alternatives[tags[row]].data<std::uint8_t>()[column.offsets()[row]];
  }
}

}  // namespace

void Predicate::match(const Column& column, std::uint8_t* out) const {
  const std::size_t rows = column.size();
  if (rows == 0 || is_constant()) {
    std::fill_n(out, rows, matches_null_ ? 1 : 0);
  } else if (column.layout() == Layout::dictionary) {
    match_dictionary(*this, column, out);
  } else if (column.layout() == Layout::alternatives) {
    match_alternatives(*this, column, out);
  } else if (tests_nulls()) {
    match_nulls(column.validity(), {out, rows});
  } else {
    if (values_ == Values::numbers) {
      match_numbers({type_, column.data(), rows}, numbers_, out);
    } else {
      match_strings({column.offsets().data(), reinterpret_cast<const char*>(column.data()), rows},
                    strings_, out);
    }
    settle_nulls(column.validity(), out);
  }
}

void Predicate::match_nulls(Validity validity, std::span<std::uint8_t> out) const {
  std::ranges::fill(out, values_ == Values::all ? 1 : 0);
  settle_nulls(validity, out.data());
}

void Predicate::settle_nulls(Validity validity, std::uint8_t* flags) const {
  const std::uint8_t for_null = matches_null_ ? 1 : 0;
  for (const std::uint8_t valid : validity) {
    *flags = static_cast<std::uint8_t>(((*flags ^ for_null) & valid) ^ for_null);
    ++flags;
  }
}

}  // namespace colstash::detail
