#include "serde/encodings/strings/pattern_joins.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>

namespace colstash::detail::strings {
namespace {

using Places = std::vector<Place>;

bool holds(const Place& place, const Draft& draft, std::size_t row) {
  return draft.numbers[row] - place.least < place.radix;
}

bool holds_all(const Place& place, const Draft& draft, Rows rows) {
  return rows_where(rows, [&](std::size_t row) { return holds(place, draft, row); }) == rows;
}

// A few rows that spill become exceptions.
bool holds_nearly_all(const Place& place, const Draft& draft, Rows rows) {
  const Rows held = rows_where(rows, [&](std::size_t row) { return holds(place, draft, row); });
  return 20 * size_of(held) >= 19 * size_of(rows);
}

std::size_t longest_text(const Draft& draft, Rows rows) {
  std::size_t longest = 0;
  for_each_row(rows,
               [&](std::size_t row) { longest = std::max(longest, draft.texts[row].size()); });
  return longest;
}

bool has_length(const Draft& draft, Rows rows, std::size_t length) {
  return rows_where(rows, [&](std::size_t row) { return draft.texts[row].size() == length; }) ==
         rows;
}

// How many numbers a field has room for, if its digits say.
std::optional<std::uint64_t> radix_of_digits(const Draft& draft, Rows rows) {
  const PatternField& field = draft.field;
  const std::size_t digits = longest_text(draft, rows);
  if (field.notation == Notation::fraction) {
    return field.highest() + 1;
  }
  if (is_hex(field.notation) && digits < 2 * std::size_t{kGroupDigits}) {
    return power(16, digits);
  }
  if (field.notation == Notation::decimal && has_length(draft, rows, digits)) {
    return power(10, digits);
  }
  return std::nullopt;
}

// Every month counts as 31 days. That wastes a fortieth of a bit, needs no calendar to print, and
// has room for dates that never were.
class TimeFinder {
 public:
  TimeFinder(std::span<const Draft> drafts, Rows rows) : drafts_(drafts), rows_(rows) {
    for (std::size_t index = 0; index < drafts.size(); ++index) {
      if (drafts[index].meaning != Draft::Meaning::sign) {
        indices_.push_back(index);
      }
    }
  }

  std::vector<Join> find() const {
    std::vector<Join> joins;
    for (std::size_t at = 0; at < indices_.size();) {
      Places places = date_at(at);
      std::ranges::copy(clock_at(at + places.size(), !places.empty()), std::back_inserter(places));
      at += std::max<std::size_t>(places.size(), 1);
      if (!places.empty()) {
        joins.push_back({std::move(places)});
      }
    }
    return joins;
  }

 private:
  using Part = std::optional<Place>;

  const Draft& draft(std::size_t at) const { return drafts_[indices_[at]]; }
  std::string_view before(std::size_t at) const { return draft(at).field.before; }

  Part ranging(std::size_t at, std::uint64_t least, std::uint64_t radix) const {
    if (at >= indices_.size() || draft(at).field.notation != Notation::decimal) {
      return std::nullopt;
    }
    const Place place{indices_[at], least, radix};
    return holds_nearly_all(place, draft(at), rows_) ? Part(place) : std::nullopt;
  }

  Part padded(std::size_t at, std::size_t digits, std::uint64_t radix) const {
    const Part part = ranging(at, 0, radix);
    const auto full = [&](std::size_t row) { return draft(at).texts[row].size() == digits; };
    return part && 2 * size_of(rows_where(rows_, full)) > size_of(rows_) ? part : std::nullopt;
  }

  bool is_month_name(std::size_t at) const {
    return at < indices_.size() && draft(at).meaning == Draft::Meaning::month_name;
  }
  Part month(std::size_t at) const {
    return is_month_name(at) ? Place{indices_[at], 0, 12} : ranging(at, 1, 12);
  }
  Part day(std::size_t at) const { return ranging(at, 1, 31); }

  // The three fields from `at`, if each offset holds its part of a date.
  Places date_of(std::size_t at, std::size_t year_digits, std::size_t year_offset,
                 std::size_t month_offset, std::size_t day_offset) const {
    const Part years = padded(at + year_offset, year_digits, power(10, year_digits));
    const Part months = month(at + month_offset);
    const Part days = day(at + day_offset);
    return years && months && days ? Places{*years, *months, *days} : Places();
  }

  std::size_t changes(std::size_t at) const {
    const PerRow<std::uint64_t>& numbers = draft(at).numbers;
    std::size_t count = 0;
    std::uint64_t last = 0;
    for_each_row(rows_, [&](std::size_t row) {
      count += std::exchange(last, numbers[row]) != numbers[row] ? 1 : 0;
    });
    return count;
  }

  Places full_date_at(std::size_t at, std::size_t year_digits) const {
    Places year_first = date_of(at, year_digits, 0, 1, 2);
    Places month_first = date_of(at, year_digits, 2, 0, 1);
    Places day_first = date_of(at, year_digits, 2, 1, 0);
    if (!year_first.empty() && (day_first.empty() || changes(at) <= changes(at + 2))) {
      return year_first;
    }
    const bool either = !month_first.empty() && !day_first.empty();
    return day_first.empty() || (either && changes(at) <= changes(at + 1)) ? month_first
                                                                           : day_first;
  }

  Places date_at(std::size_t at) const {
    if (at + 2 < indices_.size() && before(at + 1).size() <= 3 && before(at + 2).size() <= 3) {
      if (Places places = full_date_at(at, 4); !places.empty()) {
        return places;
      }
      // A short year is told from other numbers only by what is around it.
      const std::string_view mark = before(at + 1);
      if (mark == before(at + 2) && (mark == "/" || mark == "-")) {
        return full_date_at(at, 2);
      }
    }
    const Part months = is_month_name(at) ? month(at) : std::nullopt;
    const Part days = months ? day(at + 1) : std::nullopt;
    return months && days ? Places{*months, *days} : Places();
  }

  Places clock_at(std::size_t at, bool after_date) const {
    const Part hours = ranging(at, 0, 24);
    const Part minutes = padded(at + 1, 2, 60);
    if (!hours || !minutes || (after_date ? before(at + 1).size() > 1 : before(at + 1) != ":")) {
      return {};
    }
    const Part seconds = padded(at + 2, 2, 60);
    if (!seconds || before(at + 2) != before(at + 1)) {
      return {*hours, *minutes};
    }
    const Part fraction = fraction_at(at + 3);
    return fraction ? Places{*hours, *minutes, *seconds, *fraction}
                    : Places{*hours, *minutes, *seconds};
  }

  Part fraction_at(std::size_t at) const {
    constexpr std::uint64_t kFinest = 1'000'000'000;
    if (at >= indices_.size() || (draft(at).field.notation != Notation::fraction &&
                                  before(at) != "." && before(at) != ",")) {
      return std::nullopt;
    }
    const std::optional<std::uint64_t> radix = radix_of_digits(draft(at), rows_);
    return radix && *radix <= kFinest ? Part({indices_[at], 0, *radix}) : std::nullopt;
  }

  std::span<const Draft> drafts_;
  Rows rows_;
  std::vector<std::size_t> indices_;  // Of the drafts, but for the spaces that pad them.
};

// The place of a field that follows another in one number.
std::optional<Place> lower_place(std::span<const Draft> drafts, std::size_t index, Rows rows) {
  const Draft& draft = drafts[index];
  const Place octet{index, 0, 256};
  const std::optional<std::uint64_t> radix = radix_of_digits(draft, rows);
  if (draft.field.notation == Notation::decimal && draft.field.before.ends_with('.') &&
      radix.value_or(octet.radix) >= octet.radix && holds_all(octet, draft, rows)) {
    return octet;
  }
  return radix ? std::optional(Place{index, 0, *radix}) : std::nullopt;
}

Place top_place(std::span<const Draft> drafts, std::size_t index) {
  return {index, 0, std::min(drafts[index].field.highest(), Join::kMaxProduct - 1) + 1};
}

// Takes in the fields after the first for as long as each pays.
Join longest_join(std::span<const Draft> drafts, std::size_t first, std::size_t end, Rows rows) {
  // Each stream rounds its bits up, and takes time to choose.
  constexpr double kBitsOfAStream = 0.75;
  Join join{{top_place(drafts, first)}};
  std::optional<double> bits;
  for (std::size_t index = first + 1; index < end; ++index) {
    const std::optional<Place> place = lower_place(drafts, index, rows);
    if (!place) {
      break;
    }
    Join longer = join;
    longer.places.push_back(*place);
    if (!fit_product(longer, drafts, rows)) {
      break;
    }
    const double apart = (bits ? *bits : coded_bits(drafts[first].numbers, rows)) +
                         coded_bits(drafts[index].numbers, rows) + kBitsOfAStream;
    bits = coded_bits(joined_numbers(longer, drafts, rows), rows);
    if (*bits > apart) {
      break;
    }
    join = std::move(longer);
  }
  return join;
}

}  // namespace

std::vector<Join> find_times(std::span<const Draft> drafts, Rows rows) {
  return drafts.size() < 2 ? std::vector<Join>() : TimeFinder(drafts, rows).find();
}

bool fit_product(Join& join, std::span<const Draft> drafts, Rows rows) {
  std::uint64_t room = Join::kMaxProduct;
  for (const Place& place : std::span(join.places).subspan(1)) {
    room /= place.radix;
  }
  Place& top = join.places.front();
  const Draft& draft = drafts[top.field];
  if (room >= top.radix) {
    return true;
  }
  const std::uint64_t seen = draft.numbers[first_of(rows)];
  top.least =
      std::min(std::max(seen, top.least + room / 2) - room / 2, top.least + top.radix - room);
  top.radix = room;
  // Most of the room is left for numbers that the examples do not show.
  return room >= 2 && holds_all({top.field, seen - room / 8, room / 4}, draft, rows);
}

void join_neighbours(std::span<const Draft> drafts, Rows rows, std::vector<Join>& joins) {
  std::vector<bool> taken(drafts.size());
  for (const Join& join : joins) {
    for (const Place& place : join.places) {
      taken[place.field] = true;
    }
  }
  for (std::size_t first = 0; first + 1 < drafts.size();) {
    std::size_t end = first;
    while (end < drafts.size() && !taken[end] && drafts[end].meaning == Draft::Meaning::number) {
      ++end;
    }
    Join join = longest_join(drafts, first, end, rows);
    first += join.places.size();
    if (join.places.size() > 1) {
      joins.push_back(std::move(join));
    }
  }
}

PerRow<std::uint64_t> joined_numbers(const Join& join, std::span<const Draft> drafts, Rows rows) {
  PerRow<std::uint64_t> numbers{};
  for (const Place& place : join.places) {
    for_each_row(rows, [&](std::size_t row) {
      numbers[row] = numbers[row] * place.radix + drafts[place.field].numbers[row] - place.least;
    });
  }
  return numbers;
}

}  // namespace colstash::detail::strings
