#include "serde/encodings/strings/pattern.h"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

namespace colstash::detail::strings {
namespace {

// Runs of digits in one value. Those that never change become text, so not all need a field.
constexpr std::size_t kMaxRuns = 24;
constexpr std::size_t kLongestValue = Pattern::kMaxText + Pattern::kMaxFields * 2 * kGroupDigits;

bool is_digit(char byte) {
  return byte >= '0' && byte <= '9';
}

// Removes the leading digits of `rest`, or else what comes before its first digit.
std::string_view take(std::string_view& rest, bool digits) {
  std::size_t size = 0;
  while (size < rest.size() && is_digit(rest[size]) == digits) {
    ++size;
  }
  const std::string_view taken = rest.substr(0, size);
  rest.remove_prefix(size);
  return taken;
}

// Whether two values differ only within their runs of digits.
bool same_shape(std::string_view left, std::string_view right) {
  if (left.size() > kLongestValue || right.size() > kLongestValue) {
    return false;
  }
  while (!left.empty() || !right.empty()) {
    if (take(left, false) != take(right, false) ||
        take(left, true).empty() != take(right, true).empty()) {
      return false;
    }
  }
  return true;
}

// Boyer and Moore's vote: if most examples have one shape, this is one of them.
std::string_view commonest_shape(std::span<const std::string_view> examples) {
  std::string_view leader;
  std::size_t lead = 0;
  for (const std::string_view example : examples) {
    if (lead == 0) {
      leader = example;
      lead = 1;
    } else if (same_shape(leader, example)) {
      ++lead;
    } else {
      --lead;
    }
  }
  return leader;
}

// What the examples hold in one run of digits.
struct Run {
  std::string_view first;
  bool varies = false;
  std::size_t shortest = std::numeric_limits<std::size_t>::max();
  std::size_t longest = 0;
  std::size_t padded_to = 1;

  void see(std::string_view digits) {
    first = first.empty() ? digits : first;
    varies = varies || digits != first;
    shortest = std::min(shortest, digits.size());
    longest = std::max(longest, digits.size());
    if (digits.size() > 1 && digits.front() == '0') {
      padded_to = padded_to == 1 ? digits.size() : std::min(padded_to, digits.size());
    }
  }
};

void add_fields(Run run, std::string before, std::vector<PatternField>& fields) {
  constexpr std::size_t kWide = 2 * kGroupDigits;
  const auto head = static_cast<std::ptrdiff_t>(fields.size());
  // Groups are cut from the right, where they have a fixed size.
  while (run.longest > kWide) {
    const bool wide = run.shortest > kWide;
    const std::uint32_t digits = wide ? kWide : kGroupDigits;
    fields.insert(fields.begin() + head, {"", digits, wide});
    run.longest -= digits;
    run.shortest -= std::min<std::size_t>(run.shortest, digits);
    run.padded_to -= std::min<std::size_t>(run.padded_to - 1, digits);
  }
  fields.insert(
      fields.begin() + head,
      {std::move(before), static_cast<std::uint32_t>(run.padded_to), run.longest > kGroupDigits});
}

}  // namespace

std::size_t Pattern::text_size() const {
  std::size_t size = suffix.size();
  for (const PatternField& field : fields) {
    size += field.before.size();
  }
  return size;
}

std::optional<Pattern> infer_pattern(std::span<const std::string_view> examples) {
  std::string_view shape = commonest_shape(examples);
  std::array<Run, kMaxRuns> runs;
  std::size_t followers = 0;
  for (std::string_view rest : examples) {
    if (!same_shape(shape, rest)) {
      continue;
    }
    ++followers;
    take(rest, false);
    for (std::size_t run = 0; !rest.empty(); ++run) {
      if (run == kMaxRuns) {
        return std::nullopt;
      }
      runs[run].see(take(rest, true));
      take(rest, false);
    }
  }
  if (2 * followers <= examples.size()) {
    return std::nullopt;
  }

  Pattern pattern{.fields = {}, .suffix = std::string(take(shape, false))};
  for (std::size_t run = 0; !shape.empty(); ++run) {
    const std::string_view digits = take(shape, true);
    if (runs[run].varies) {
      add_fields(runs[run], std::exchange(pattern.suffix, {}), pattern.fields);
    } else {
      pattern.suffix += digits;
    }
    pattern.suffix += take(shape, false);
  }
  if (pattern.fields.empty() || pattern.fields.size() > Pattern::kMaxFields ||
      pattern.text_size() > Pattern::kMaxText) {
    return std::nullopt;
  }
  return pattern;
}

void write_pattern(const Pattern& pattern, Buffer& out) {
  out.push(static_cast<std::uint8_t>(pattern.fields.size()));
  for (const PatternField& field : pattern.fields) {
    write_text(out, field.before);
    out.push(static_cast<std::uint8_t>(field.width));
    out.push(field.type().width);
  }
  write_text(out, pattern.suffix);
}

Pattern read_pattern(ByteReader& payload) {
  const std::size_t count = payload.read<std::uint8_t>();
  require_sound(count >= 1 && count <= Pattern::kMaxFields,
                "a template has no fields, or too many");
  Pattern pattern;
  pattern.fields.resize(count);
  for (PatternField& field : pattern.fields) {
    field.before = payload.text();
    field.width = payload.read<std::uint8_t>();
    const auto bytes = payload.read<std::uint8_t>();
    field.wide = bytes == kUint64.width;
    require_sound(
        bytes == field.type().width && field.width >= 1 && field.width <= field.most_digits(),
        "a field of a template has an impossible width");
  }
  pattern.suffix = payload.text();
  require_sound(pattern.text_size() <= Pattern::kMaxText, "a template has too much text");
  return pattern;
}

}  // namespace colstash::detail::strings
