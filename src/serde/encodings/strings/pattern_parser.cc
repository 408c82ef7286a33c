#include "serde/encodings/strings/pattern_parser.h"

#include <algorithm>
#include <array>
#include <utility>

#include "serde/encodings/strings/digit_kernels.h"
#include "serde/encodings/strings/range_decoder.h"
#include "serde/encodings/strings/sample.h"

namespace colstash::detail::strings {
namespace {

// Drops the misfits from the last `misfits.size()` numbers.
template <class Number>
void drop_misfits(std::span<const std::uint32_t> misfits, Buffer& numbers) {
  auto* all = numbers.data<Number>();
  std::size_t kept = numbers.size() / sizeof(Number) - misfits.size();
  const Number* next = all + kept;
  for (const std::uint32_t misfit : misfits) {
    all[kept] = *next++;
    kept += misfit == 0 ? 1 : 0;
  }
  numbers.resize(kept * sizeof(Number));
}

void set_aside(std::span<const std::uint32_t> misfits, std::size_t begin, Parsed& parsed) {
  for (std::size_t i = 0; i < misfits.size(); ++i) {
    if (misfits[i] != 0) {
      parsed.exception_positions.push(static_cast<std::uint32_t>(begin + i));
    }
  }
  for (std::size_t index = 0; index < parsed.numbers.size(); ++index) {
    if (parsed.pattern.fields[index].wide) {
      drop_misfits<std::uint64_t>(misfits, parsed.numbers[index]);
    } else {
      drop_misfits<std::uint32_t>(misfits, parsed.numbers[index]);
    }
  }
}

}  // namespace

Parsed parse(Pattern pattern, const Strings& strings, Reservation* scratch) {
  Parsed parsed{std::move(pattern), {}, Buffer(scratch)};
  const std::vector<PatternField>& fields = parsed.pattern.fields;
  for (const PatternField& field : fields) {
    parsed.numbers.emplace_back(scratch).reserve(strings.count * field.type().width);
  }
  const auto parse_batch = [&](std::size_t begin, std::size_t count) {
    std::array<std::byte*, Pattern::kMaxFields> numbers{};
    for (std::size_t index = 0; index < fields.size(); ++index) {
      numbers[index] = parsed.numbers[index].extend(count * fields[index].type().width);
    }
    std::array<std::uint32_t, kDigitBatch> misfits;
    if (!parse_fields(parsed.pattern, strings, begin, count, numbers, misfits.data())) {
      set_aside({misfits.data(), count}, begin, parsed);
    }
  };
  for_each_tile(strings.count, parse_batch, kDigitBatch);
  return parsed;
}

std::optional<Parsed> infer_and_parse(const Strings& strings, Reservation* scratch) {
  constexpr std::size_t kPicks = 24;
  constexpr std::size_t kExceptionPicks = 8;
  constexpr std::size_t kRare = 128;
  // The ends show how far numbers in order go.
  std::vector<std::string_view> examples;
  examples.reserve(2 + kPicks + kExceptionPicks);
  examples.assign({strings[0], strings[strings.count - 1]});
  const std::size_t picks = std::min(kPicks, strings.count);
  for (std::size_t pick = 0; pick < picks; ++pick) {
    examples.push_back(strings[spread(pick, picks, strings.count)]);
  }
  std::optional<Pattern> pattern = infer_pattern(examples);
  if (!pattern) {
    return std::nullopt;
  }
  Parsed parsed = parse(*std::move(pattern), strings, scratch);

  // The sample may have missed padding, longer numbers, or a number that seldom changes.
  if (const Positions exceptions = parsed.exceptions(); exceptions.size() > strings.count / kRare) {
    const std::size_t more = std::min(kExceptionPicks, exceptions.size());
    for (std::size_t pick = 0; pick < more; ++pick) {
      examples.push_back(strings[exceptions[spread(pick, more, exceptions.size())]]);
    }
    pattern = infer_pattern(examples);
    if (pattern && *pattern != parsed.pattern) {
      Parsed again = parse(*std::move(pattern), strings, scratch);
      if (again.exceptions().size() < exceptions.size()) {
        parsed = std::move(again);
      }
    }
  }
  if (parsed.exceptions().size() > strings.count / 2) {
    return std::nullopt;
  }
  return parsed;
}

}  // namespace colstash::detail::strings
