#include "serde/encodings/strings/pattern_inference.h"

#include <algorithm>
#include <utility>

#include "serde/encodings/strings/pattern_joins.h"
#include "serde/encodings/strings/pattern_walk.h"

namespace colstash::detail::strings {
namespace {

// The part of a walk that becomes a pattern.
struct Outline {
  std::vector<Draft> drafts;
  std::string suffix;
  Rows rows;
  bool has_tail;
};

bool is_number(const Draft& draft) {
  return draft.meaning == Draft::Meaning::number;
}

// The drafts up to the last number that nearly all rows have, of those that have the first.
std::span<const Draft> shared_start(const Examples& examples, std::span<const Draft> drafts) {
  const auto first = std::ranges::find_if(drafts, is_number);
  auto end = drafts.begin();
  for (auto draft = first; draft != drafts.end(); ++draft) {
    if (!examples.nearly_all(draft->rows, first->rows)) {
      break;
    }
    end = is_number(*draft) ? draft + 1 : end;
  }
  return {drafts.begin(), end};
}

// Text compresses a few digits as well as fields would.
bool is_worth_a_tail(const Examples& examples, std::span<const Draft> start) {
  constexpr std::size_t kFewestDigits = 6;
  const Rows rows = start.empty() ? 0 : start.back().rows & examples.voters;
  std::size_t digits = 0;
  for (const Draft& draft : start) {
    for_each_row(is_number(draft) ? rows : 0,
                 [&](std::size_t row) { digits += draft.texts[row].size(); });
  }
  return 4 * size_of(rows) >= size_of(examples.voters) && digits >= kFewestDigits * size_of(rows);
}

std::optional<Outline> outline_of(const Examples& examples, Rows rows) {
  Walk walk = walk_examples(examples, rows);
  const std::span<const Draft> start = shared_start(examples, walk.drafts);
  // Rows that part ways early have several shapes. Those that do so late have one start.
  const bool is_whole =
      walk.whole != 0 && (2 * start.size() < walk.drafts.size() || start.empty() ||
                          4 * examples.votes(walk.whole) >= 3 * examples.votes(start.back().rows));
  if (!is_whole && is_worth_a_tail(examples, start)) {
    return Outline{{start.begin(), start.end()}, "", start.back().rows, true};
  }
  if (walk.whole == 0) {
    return std::nullopt;
  }
  return Outline{std::move(walk.drafts), std::move(walk.suffix), walk.whole, false};
}

// Parts of a time that all have two digits are padded, even if no example shows it.
void pad_times(const std::vector<Join>& times, Outline& outline) {
  for (const Join& time : times) {
    for (const Place& place : time.places) {
      Draft& draft = outline.drafts[place.field];
      const std::size_t digits = draft.texts[first_of(outline.rows)].size();
      const auto as_long = [&](std::size_t row) { return draft.texts[row].size() == digits; };
      if (draft.field.notation == Notation::decimal && digits > 1 &&
          rows_where(outline.rows, as_long) == outline.rows) {
        draft.field.width = static_cast<std::uint32_t>(digits);
        draft.field.exact = true;
      }
    }
  }
}

// Turns the drafts that never change into text, and takes them out of `joins`.
void drop_constants(Outline& outline, std::vector<Join>& joins) {
  std::vector<Draft> kept;
  std::string text;
  for (Draft& draft : outline.drafts) {
    const std::string_view first = draft.texts[first_of(outline.rows)];
    const auto differs = [&](std::size_t row) { return draft.texts[row] != first; };
    text += draft.field.before;
    // A parser finds the end of an inexact field by the exact ones that go on with its digits.
    const bool goes_on = text.empty() && draft.field.exact && !kept.empty();
    if (goes_on || rows_where(outline.rows, differs) != 0) {
      draft.field.before = std::exchange(text, {});
      kept.push_back(std::move(draft));
      continue;
    }
    text += first;
    for (Join& join : joins) {
      std::erase_if(join.places, [&](const Place& place) { return place.field == kept.size(); });
      for (Place& place : join.places) {
        place.field -= place.field > kept.size() ? 1 : 0;
      }
    }
  }
  outline.drafts = std::move(kept);
  outline.suffix.insert(0, text);
}

std::optional<Shape> shape_of(Outline outline, Rows followers) {
  std::vector<Join> joins = find_times(outline.drafts, followers);
  pad_times(joins, outline);
  drop_constants(outline, joins);
  const std::vector<Draft>& drafts = outline.drafts;
  if (drafts.size() > Pattern::kMaxFields || std::ranges::none_of(drafts, is_number)) {
    return std::nullopt;
  }
  Shape shape{{.fields = {}, .suffix = outline.suffix, .has_tail = outline.has_tail}, followers};
  Pattern& pattern = shape.pattern;
  for (const Draft& draft : drafts) {
    pattern.fields.push_back(draft.field);
  }
  if (pattern.text_size() > Pattern::kMaxText) {
    return std::nullopt;
  }
  for (Join& join : joins) {
    if (join.places.size() > 1 && fit_product(join, drafts, followers)) {
      pattern.joins.push_back(std::move(join));
    }
  }
  join_neighbours(drafts, followers, pattern.joins);
  for (const Join& join : pattern.joins) {
    shape.numbers.push_back(joined_numbers(join, drafts, followers));
  }
  for (const std::size_t field : pattern.lone_fields()) {
    shape.numbers.push_back(drafts[field].numbers);
  }
  return shape;
}

}  // namespace

std::optional<Shape> infer_shape(const Examples& examples) {
  std::optional<Outline> outline = outline_of(examples, examples.all);
  // Rows that dropped out had a say in the fields before that, so the rest vote again.
  if (outline && outline->rows != examples.all) {
    outline = outline_of(examples, outline->rows);
  }
  if (!outline || examples.votes(outline->rows) == 0) {
    return std::nullopt;
  }
  const Rows followers = outline->rows & examples.voters;
  return shape_of(*std::move(outline), followers);
}

}  // namespace colstash::detail::strings
