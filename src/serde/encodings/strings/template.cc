// Template: constant text around numbers, stored as the numbers. The idea is that of white-box
// compression (Ghita, Tomé and Boncz, CIDR 2020).
#include <algorithm>
#include <bit>
#include <string>

#include "serde/encodings/strings/bounds.h"
#include "serde/encodings/strings/choose.h"
#include "serde/encodings/strings/pattern_inference.h"
#include "serde/encodings/strings/pattern_parser.h"
#include "serde/encodings/strings/sample.h"
#include "serde/encodings/strings/string_list.h"
#include "serde/encodings/strings/template_decoder.h"

namespace colstash::detail::strings {
namespace {

// A stream of numbers has a slot for each type that it may have, after these.
enum Slot : std::uint8_t { kPositionsSlot, kExceptionsSlot, kTailsSlot, kFirstNumbersSlot };

// Nanoseconds for each value: to unpack a number, to print a field, and to copy a part into place.
constexpr double kStreamTime = 1.0;
constexpr double kFieldTime = 1.5;
constexpr double kCopyTime = 3;

// A second shape in a tail would have been part of the first.
constexpr IdSet kForTails = IdSet::all_but({Id::number_template});

Estimate estimate_numbers(const Shape& shape, double count) {
  const Pattern& pattern = shape.pattern;
  Estimate total{static_cast<double>(pattern.text_size()),
                 count * kFieldTime * static_cast<double>(pattern.fields.size())};
  for (const PerRow<std::uint64_t>& numbers : shape.numbers) {
    // Where the only number takes few values, so do the strings, and their dictionary is quicker.
    const double bits =
        (shape.numbers.size() > 1 ? coded_bits : packed_bits)(numbers, shape.followers);
    total = total + Estimate{kStreamOverhead + count * bits / 8, count * kStreamTime};
  }
  return total;
}

// Tails are judged as the whole strings are, so that the two compare fairly.
std::optional<Estimate> estimate_tails(const Pattern& pattern, const Sample& sample) {
  const Parsed parsed = parse(pattern, sample.strings(), sample.scratch());
  if (parsed.tails.count() == 0) {
    return std::nullopt;
  }
  const Strings tails = parsed.tails.view();
  Sample of_tails(tails, sample.scratch());
  Estimate best{of_tails.text_bytes() + of_tails.count() * sizeof(std::uint32_t)};
  for (const Encoding* encoding : encodings()) {
    const std::optional<Estimate> estimate =
        kForTails.contains(encoding->id) ? encoding->estimate(of_tails) : std::nullopt;
    best = estimate && estimate->cost() < best.cost() ? *estimate : best;
  }
  return best + Estimate{0, of_tails.count() * kCopyTime};
}

// The strings that the voters stand for, `weight` each, as exceptions with a shape or without.
Estimate estimate_exceptions(Examples examples, double weight, Sample& sample) {
  constexpr std::size_t kFewestForAShape = 6;
  const double count = weight * static_cast<double>(size_of(examples.voters));
  const double rarity = std::bit_width(static_cast<std::uint64_t>(sample.count() / count));
  const Estimate positions{kStreamOverhead + count * (rarity + 2) / 8, sample.count() * kCopyTime};
  double bytes = 0;
  for_each_row(examples.voters, [&](std::size_t row) {
    bytes += weight * static_cast<double>(examples.values[row].size());
  });
  const Estimate as_text = positions + sample.packed_lengths(count) + sample.compressed_text(bytes);
  const std::optional<Shape> shape =
      size_of(examples.voters) >= kFewestForAShape ? infer_shape(examples) : std::nullopt;
  if (!shape || shape->pattern.has_tail) {
    return as_text;
  }
  Estimate as_shape =
      positions + estimate_numbers(*shape, weight * static_cast<double>(size_of(shape->followers)));
  examples.all = examples.voters &= ~shape->followers;
  if (examples.voters != 0) {
    as_shape = as_shape + estimate_exceptions(examples, weight, sample);
  }
  return as_shape.cost() < as_text.cost() ? as_shape : as_text;
}

std::optional<Estimate> estimate(Sample& sample) {
  if (sample.text_bytes() > kMostTextToCopy) {
    return std::nullopt;
  }
  Examples examples = Examples::of(sample.strings());
  const std::optional<Shape> shape = infer_shape(examples);
  if (!shape) {
    return std::nullopt;
  }
  const double weight = sample.count() / static_cast<double>(size_of(examples.voters));
  Estimate total =
      estimate_numbers(*shape, weight * static_cast<double>(size_of(shape->followers)));
  if (shape->pattern.has_tail) {
    const std::optional<Estimate> tails = estimate_tails(shape->pattern, sample);
    if (!tails) {
      return std::nullopt;
    }
    total = total + *tails;
  }
  examples.all = examples.voters &= ~shape->followers;
  return examples.voters == 0 ? total : total + estimate_exceptions(examples, weight, sample);
}

std::string printed(const Pattern& pattern, std::uint64_t number) {
  const PatternField& field = pattern.fields.front();
  const std::string digits = std::to_string(number);
  const std::size_t zeros = field.width - std::min<std::size_t>(field.width, digits.size());
  return field.before + std::string(zeros, '0') + digits + pattern.suffix;
}

// The bounds of the strings that follow a simple pattern, if the range of its numbers tells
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
  const std::size_t count = parsed.numbers(0).count;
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

// A simple pattern that had no exceptions is kept for as long as it has none.
std::optional<Parsed> parse_chunk(const Attempt& attempt) {
  History* history = attempt.history;
  if (history != nullptr && history->pattern) {
    Parsed parsed = parse(*history->pattern, attempt.strings, attempt.scratch);
    if (parsed.exceptions().empty()) {
      return parsed;
    }
  }
  std::optional<Parsed> parsed = infer_and_parse(attempt.strings, attempt.scratch);
  if (history != nullptr) {
    const bool keep = parsed && parsed->pattern.is_simple() && parsed->exceptions().empty();
    history->pattern = keep ? std::make_shared<Pattern>(parsed->pattern) : nullptr;
  }
  return parsed;
}

bool encode(Attempt& attempt, Buffer& out) {
  if (text_size(attempt.strings) > kMostTextToCopy) {
    return false;
  }
  std::optional<Parsed> parsed = parse_chunk(attempt);
  if (!parsed) {
    return false;
  }
  write_varint(out, parsed->exceptions().size());
  write_pattern(parsed->pattern, out);
  for (std::size_t index = 0; index < parsed->streams.size(); ++index) {
    const Numbers numbers = parsed->numbers(index);
    const std::size_t slot = kFirstNumbersSlot + 2 * index + numbers.type.width / kUint64.width;
    const KeyRange range = encode_numbers(numbers, attempt.inner(slot), out);
    if (parsed->pattern.is_simple()) {
      attempt.bounds = bounds_from(*parsed, range);
    }
    parsed->streams[index].values.reset();
  }
  if (parsed->pattern.has_tail) {
    const StringList tails = std::move(parsed->tails);
    write_varint(out, text_size(tails.view()));
    write_strings(tails.view(), kForTails, attempt.inner(kTailsSlot), out);
  }
  if (!parsed->exceptions().empty()) {
    write_exceptions(parsed->exceptions(), attempt, out);
  }
  return true;
}

}  // namespace

const Encoding kTemplate{Id::number_template, "template", estimate, encode, open_template};

}  // namespace colstash::detail::strings
