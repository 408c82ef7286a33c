#include "serde/encodings/strings/pattern_parser.h"

#include <algorithm>
#include <array>
#include <utility>

#include "serde/encodings/numbers/map_kernels.h"
#include "serde/encodings/strings/digit_kernels.h"
#include "serde/encodings/strings/field_batch.h"
#include "serde/encodings/strings/join_kernels.h"
#include "serde/encodings/strings/pattern_inference.h"
#include "serde/encodings/strings/range_decoder.h"
#include "serde/encodings/strings/sample.h"
#include "serde/encodings/strings/serial_text.h"
#include "serde/encodings/strings/words.h"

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
  for (Parsed::Stream& stream : parsed.streams) {
    if (stream.type.width == kUint64.width) {
      drop_misfits<std::uint64_t>(misfits, stream.values);
    } else {
      drop_misfits<std::uint32_t>(misfits, stream.values);
    }
  }
}

// `tails` has room for all the text.
void keep_tails(const Strings& strings, std::size_t begin, std::size_t count,
                const ParsedBatch& batch, StringList& tails) {
  std::uint32_t* ends =
      tails.extend(static_cast<std::size_t>(std::count(batch.misfits, batch.misfits + count, 0)));
  char* text = tails.bytes().data<char>();
  std::size_t end = tails.bytes().size();
  for (std::size_t i = 0; i < count; ++i) {
    if (batch.misfits[i] == 0) {
      const std::size_t length = strings.offsets[begin + i + 1] - batch.tails[i];
      copy_blocks(text + end, strings.bytes + batch.tails[i], length);
      end += length;
      *ends++ = static_cast<std::uint32_t>(end);
    }
  }
  tails.bytes().resize(end);
}

class Parser {
 public:
  Parser(Pattern pattern, const Strings& strings, Reservation* scratch)
      : strings_(strings),
        parsed_{std::move(pattern), {}, StringList(scratch), Buffer(scratch)},
        lone_fields_(parsed_.pattern.lone_fields()),
        batch_(scratch),
        serial_(parsed_.pattern, scratch) {
    const auto add_stream = [&](NumberType type) {
      parsed_.streams.push_back({type, Buffer(scratch)});
      parsed_.streams.back().values.reserve(strings.count * type.width);
    };
    for (const Join& join : parsed_.pattern.joins) {
      add_stream(join.type());
    }
    for (const std::size_t field : lone_fields_) {
      add_stream(parsed_.pattern.fields[field].type());
    }
    if (!parsed_.pattern.joins.empty()) {
      batch_.allocate(parsed_.pattern, std::min(strings.count, kDigitBatch));
    }
    if (parsed_.pattern.has_tail) {
      parsed_.tails.bytes().reserve(text_size(strings));
    }
  }

  Parsed parse() && {
    for_each_tile(
        strings_.count, [&](std::size_t begin, std::size_t count) { parse_batch(begin, count); },
        kDigitBatch);
    return std::move(parsed_);
  }

 private:
  std::byte* extend(std::size_t index, std::size_t count) {
    Parsed::Stream& stream = parsed_.streams[index];
    return stream.values.extend(count * stream.type.width);
  }

  // If the last numbers look like a count, these strings may only need comparing with its next.
  bool count_on(std::size_t begin, std::size_t count) {
    constexpr std::size_t kEvidence = 256;
    const Numbers earlier = parsed_.numbers(0);
    if (earlier.count < kEvidence) {
      return false;
    }
    const std::uint64_t first = parsed_.number(0, earlier.count - 1) + 1;
    if (first - parsed_.number(0, earlier.count - kEvidence) != kEvidence ||
        !serial_.matches(first, strings_, begin, count)) {
      return false;
    }
    numbers::map_kernels(earlier.type.width).fill({first, 1}, count, extend(0, count));
    return true;
  }

  void parse_batch(std::size_t begin, std::size_t count) {
    const Pattern& pattern = parsed_.pattern;
    if (pattern.is_simple() && count_on(begin, count)) {
      return;
    }
    for (std::size_t index = 0; index < lone_fields_.size(); ++index) {
      batch_.fields()[lone_fields_[index]] = extend(pattern.joins.size() + index, count);
    }
    std::array<std::uint32_t, kDigitBatch> misfits;
    std::array<std::uint32_t, kDigitBatch> tails;
    const ParsedBatch batch{batch_.fields(), misfits.data(), tails.data()};
    bool all_fit = parse_fields(pattern, strings_, begin, count, batch);
    if (all_fit && !pattern.is_simple()) {
      misfits.fill(0);
    }
    for (std::size_t index = 0; index < pattern.joins.size(); ++index) {
      all_fit &= join_fields(pattern, pattern.joins[index], batch.fields, count,
                             extend(index, count), batch.misfits);
    }
    if (!all_fit) {
      set_aside({misfits.data(), count}, begin, parsed_);
    }
    if (pattern.has_tail) {
      keep_tails(strings_, begin, count, batch, parsed_.tails);
    }
  }

  const Strings& strings_;
  Parsed parsed_;
  std::vector<std::size_t> lone_fields_;
  FieldBatch batch_;
  SerialText serial_;
};

// The sample may have missed padding, longer numbers, a word, or a number that seldom changes.
std::optional<Pattern> with_hints(Examples examples, const Strings& strings, const Parsed& parsed) {
  constexpr std::size_t kHints = 12;
  const Positions exceptions = parsed.exceptions();
  const std::size_t hints = std::min(kHints, exceptions.size());
  for (std::size_t pick = 0; pick < hints; ++pick) {
    examples.add_hint(strings[exceptions[spread(pick, hints, exceptions.size())]]);
  }
  std::optional<Shape> shape = infer_shape(examples);
  if (!shape || shape->pattern == parsed.pattern) {
    return std::nullopt;
  }
  return std::move(shape->pattern);
}

}  // namespace

Parsed parse(Pattern pattern, const Strings& strings, Reservation* scratch) {
  return Parser(std::move(pattern), strings, scratch).parse();
}

std::optional<Parsed> infer_and_parse(const Strings& strings, Reservation* scratch) {
  constexpr std::size_t kRare = 128;
  const Examples examples = Examples::of(strings);
  std::optional<Shape> shape = infer_shape(examples);
  if (!shape) {
    return std::nullopt;
  }
  std::optional<Parsed> parsed = parse(shape->pattern, strings, scratch);
  const std::size_t exceptions = parsed->exceptions().size();
  if (std::optional<Pattern> other = exceptions > strings.count / kRare
                                         ? with_hints(examples, strings, *parsed)
                                         : std::nullopt) {
    parsed.reset();
    parsed = parse(*std::move(other), strings, scratch);
    if (parsed->exceptions().size() > exceptions) {
      parsed.reset();
      parsed = parse(std::move(shape->pattern), strings, scratch);
    }
  }
  const std::size_t followers = strings.count - parsed->exceptions().size();
  return 8 * followers >= strings.count ? std::move(parsed) : std::nullopt;
}

}  // namespace colstash::detail::strings
