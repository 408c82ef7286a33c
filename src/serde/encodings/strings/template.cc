// Template: constant text around numbers, stored as the numbers. The idea is that of white-box
// compression (Ghita, Tomé and Boncz, CIDR 2020).
#include <algorithm>
#include <array>
#include <bit>
#include <string>

#include "serde/encodings/strings/bounds.h"
#include "serde/encodings/strings/choose.h"
#include "serde/encodings/strings/pattern_parser.h"
#include "serde/encodings/strings/sample.h"
#include "serde/encodings/strings/string_list.h"
#include "serde/encodings/strings/template_decoder.h"

namespace colstash::detail::strings {
namespace {

// A field has a slot for each type that it may have, after these.
enum Slot : std::uint8_t { kPositionsSlot, kExceptionsSlot, kFirstFieldSlot };

// The sample is runs of neighbours, so that it shows whether numbers are in order.
constexpr std::size_t kRuns = 16;
constexpr std::size_t kRunLength = 4;

// Bits for each number, packed as they are or as differences.
double bits_per_number(const Parsed& parsed, std::size_t field) {
  const std::size_t count = parsed.field(field).count;
  std::array<std::uint64_t, kRuns * kRunLength> steps{};
  std::uint64_t lowest = parsed.number(field, 0);
  std::uint64_t highest = lowest;
  for (std::size_t i = 1; i < count; ++i) {
    const auto [less, more] = std::minmax({parsed.number(field, i - 1), parsed.number(field, i)});
    steps[i - 1] = more - less;
    lowest = std::min(lowest, less);
    highest = std::max(highest, more);
  }
  // The longest steps are those between runs.
  const auto usual = steps.begin() + static_cast<std::ptrdiff_t>(count * 2 / 3);
  std::nth_element(steps.begin(), usual, steps.begin() + static_cast<std::ptrdiff_t>(count));
  return static_cast<double>(
      std::min(std::bit_width(highest - lowest), std::bit_width(*usual * 2)));
}

std::optional<Estimate> estimate(Sample& sample) {
  const Strings& strings = sample.strings();
  if (sample.text_bytes() > kMostTextToCopy) {
    return std::nullopt;
  }
  Strings picked = strings;
  StringList copies(sample.scratch());
  if (std::array<std::uint32_t, kRuns * kRunLength> positions{}; strings.count > positions.size()) {
    for (std::size_t i = 0; i < positions.size(); ++i) {
      const std::size_t run = spread(i / kRunLength, kRuns, strings.count / kRunLength);
      positions[i] = static_cast<std::uint32_t>(run * kRunLength + i % kRunLength);
    }
    picked = copies.select(strings, positions);
  }
  const std::optional<Parsed> parsed = infer_and_parse(picked, sample.scratch());
  if (!parsed) {
    return std::nullopt;
  }
  Estimate total{static_cast<double>(parsed->pattern.text_size())};
  for (std::size_t field = 0; field < parsed->numbers.size(); ++field) {
    total = total + Estimate{kStreamOverhead + sample.count() * bits_per_number(*parsed, field) / 8,
                             sample.count() * 2.5};
  }
  // Each exception in the sample stands for this many, which take a position and a length too.
  const double weight = sample.count() / static_cast<double>(picked.count);
  for (const std::uint32_t position : parsed->exceptions()) {
    total = total + sample.compressed_text(weight * static_cast<double>(picked[position].size())) +
            Estimate{weight * 2, weight * 8};
  }
  return total;
}

std::string printed(const Pattern& pattern, std::uint64_t number) {
  const PatternField& field = pattern.fields.front();
  const std::string digits = std::to_string(number);
  const std::size_t zeros = field.width - std::min<std::size_t>(field.width, digits.size());
  return field.before + std::string(zeros, '0') + digits + pattern.suffix;
}

// The bounds of the strings that follow a pattern of one field, if the range of its numbers tells
// nearly as much as comparing them would.
std::optional<StringBounds> bounds_from(const Parsed& parsed, const KeyRange& range) {
  const std::string lowest = printed(parsed.pattern, range.low.narrow<std::uint64_t>());
  const std::string highest = printed(parsed.pattern, range.high.narrow<std::uint64_t>());
  if (lowest.size() == highest.size()) {
    return bounds_between(lowest, highest);
  }
  // Numbers of different lengths do not sort as their text does. Usually they begin with all
  // sorts of digits, and then no bounds could say more than that some digit follows the text.
  constexpr std::size_t kMostPicks = 32;
  constexpr int kManyDigits = 3;
  const PatternField& field = parsed.pattern.fields.front();
  const std::size_t count = parsed.field(0).count;
  const std::size_t picks = std::min(kMostPicks, count);
  unsigned first_digits = 0;
  for (std::size_t pick = 0; pick < picks; ++pick) {
    const std::uint64_t number = parsed.number(0, spread(pick, picks, count));
    first_digits |= 1U << (printed(parsed.pattern, number)[field.before.size()] - '0');
  }
  if (std::popcount(first_digits) < kManyDigits) {
    return std::nullopt;
  }
  return bounds_between(field.before + '0', field.before + static_cast<char>('9' + 1));
}

void write_exceptions(Positions positions, Attempt& attempt, Buffer& out) {
  encode_numbers({kUint32, positions.data(), positions.size()}, attempt.inner(kPositionsSlot), out);
  StringList list(attempt.scratch);
  const Strings exceptions = list.select(attempt.strings, positions);
  write_strings(exceptions, IdSet::all_but({}), attempt.inner(kExceptionsSlot), out);
  if (attempt.bounds) {
    widen(*attempt.bounds, bounds_of(exceptions));
  }
}

bool encode(Attempt& attempt, Buffer& out) {
  if (text_size(attempt.strings) > kMostTextToCopy) {
    return false;
  }
  std::optional<Parsed> parsed = infer_and_parse(attempt.strings, attempt.scratch);
  if (!parsed) {
    return false;
  }
  write_varint(out, parsed->exceptions().size());
  write_pattern(parsed->pattern, out);
  const std::vector<PatternField>& fields = parsed->pattern.fields;
  for (std::size_t index = 0; index < fields.size(); ++index) {
    const std::size_t slot = kFirstFieldSlot + 2 * index + (fields[index].wide ? 1 : 0);
    const KeyRange range = encode_numbers(parsed->field(index), attempt.inner(slot), out);
    if (fields.size() == 1) {
      attempt.bounds = bounds_from(*parsed, range);
    }
    parsed->numbers[index].reset();
  }
  if (!parsed->exceptions().empty()) {
    write_exceptions(parsed->exceptions(), attempt, out);
  }
  return true;
}

}  // namespace

const Encoding kTemplate{Id::number_template, "template", estimate, encode, open_template};

}  // namespace colstash::detail::strings
