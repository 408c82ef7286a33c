#include "serde/encodings/strings/template_followers.h"

#include <algorithm>
#include <functional>
#include <ranges>
#include <utility>
#include <vector>

#include "serde/encodings/numbers/decoder.h"
#include "serde/encodings/numbers/distinct_rows.h"
#include "serde/encodings/strings/digit_kernels.h"
#include "serde/encodings/strings/encoding.h"
#include "serde/encodings/strings/field_batch.h"
#include "serde/encodings/strings/join_kernels.h"
#include "serde/encodings/strings/pattern_parser.h"
#include "serde/encodings/strings/pattern_printer.h"
#include "serde/encodings/strings/range_decoder.h"
#include "serde/encodings/strings/serial_text.h"
#include "serde/encodings/strings/words.h"

namespace colstash::detail::strings {
namespace {

// The numbers that a pattern of one field prints as strings within `ends`. Among those with as many
// digits, the order of the strings is that of the numbers.
NumberPredicate numbers_within(const Pattern& pattern, const std::vector<std::string>& ends) {
  const PatternField& field = pattern.fields.front();
  NumberPredicate numbers;
  std::uint64_t first = 0;
  std::uint64_t limit = 10;
  for (std::size_t digits = 1; digits <= field.most_digits(); ++digits, limit *= 10) {
    if (digits < field.width) {
      continue;
    }
    std::string text = field.before + std::string(digits, '0') + pattern.suffix;
    const auto first_from = [&](const std::string& end) {
      const auto alike = std::views::iota(first, limit);
      const auto found = std::ranges::partition_point(alike, [&](std::uint64_t number) {
        for (std::size_t place = digits; place > 0; --place, number /= 10) {
          text[field.before.size() + place - 1] = static_cast<char>('0' + number % 10);
        }
        return text < end;
      });
      return found == alike.end() ? limit : *found;
    };
    for (std::size_t range = 0; range < ends.size(); range += 2) {
      const std::uint64_t low = first_from(ends[range]);
      const std::uint64_t end = range + 1 == ends.size() ? limit : first_from(ends[range + 1]);
      if (low < end) {
        numbers.push_back({Int256(low), Int256(end - 1)});
      }
    }
    first = limit;
  }
  return numbers;
}

// Prints a pattern's numbers.
class PatternDecoder final : public RangeDecoder {
 public:
  PatternDecoder(Pattern pattern, ByteReader& payload, std::size_t count,
                 const DecodeOptions& options)
      : RangeDecoder(count, options.scratch),
        pattern_(std::move(pattern)),
        lone_fields_(pattern_.lone_fields()),
        printer_(pattern_, std::min(count, kDigitBatch), options.scratch),
        serial_(pattern_, options.scratch),
        numbers_(options.scratch),
        batch_(options.scratch),
        entries_(options.scratch) {
    for (std::size_t stream = 0; stream < pattern_.joins.size() + lone_fields_.size(); ++stream) {
      streams_.push_back(open_numbers(payload, type_of(stream), count, options));
    }
    if (!pattern_.joins.empty()) {
      batch_.allocate(pattern_, std::min(count, kDigitBatch));
    }
  }

  // Checks the numbers, and returns the size of the text.
  std::uint64_t check() {
    std::uint64_t size = count() * pattern_.text_size();
    const auto check_batch = [&](std::size_t begin, std::size_t values) {
      size += convert(values, [&](std::size_t index, void* out) {
        streams_[index]->read(begin, values, out);
        require_sound(are_printable(index, out, values), "a number is too high for its template");
      });
    };
    for_each_tile(count(), check_batch, kDigitBatch);
    return size;
  }

  void read(std::size_t begin, std::size_t count, std::uint32_t* ends, Buffer& bytes) override {
    const auto first = pattern_.is_simple() ? streams_.front()->counts_from() : std::nullopt;
    if (first && serial_.append(*first + begin, count, ends, bytes)) {
      return;
    }
    print(count, ends, bytes,
          [&](NumberDecoder& stream, std::size_t done, std::size_t size, void* out) {
            stream.read(begin + done, size, out);
          });
  }

  void gather(Positions positions, std::uint32_t* ends, Buffer& bytes) override {
    print(positions.size(), ends, bytes,
          [&](NumberDecoder& stream, std::size_t done, std::size_t size, void* out) {
            stream.gather(positions.subspan(done, size), out);
          });
  }

  // With one decimal field, a list or a few ranges of strings are numbers, and nothing need be
  // printed.
  void match(const StringPredicate& predicate, std::uint8_t* out) override {
    constexpr std::size_t kMostEnds = 16;
    const bool is_ranges = predicate.kind == StringPredicate::Kind::within;
    if (!pattern_.is_simple() || predicate.pattern || !predicate.parts.empty() ||
        (is_ranges && predicate.operands.size() > kMostEnds)) {
      match_tiles(predicate, out);
      return;
    }
    const NumberPredicate numbers =
        is_ranges ? numbers_within(pattern_, predicate.operands) : numbers_of(predicate.operands);
    streams_.front()->match(numbers, out);
    if (predicate.kind == StringPredicate::Kind::not_equal) {
      std::transform(out, out + count(), out, std::logical_not<>());
    }
  }

  // Values that have the same numbers have the same text, so only the first of each is printed.
  std::optional<CodedStrings> coded() override {
    if (!codes_) {
      std::vector<numbers::TypedDecoder> columns;
      for (std::size_t stream = 0; stream < streams_.size(); ++stream) {
        columns.push_back({streams_[stream].get(), type_of(stream)});
      }
      distinct_ = numbers::find_distinct_rows(columns, count(), numbers_.reservation());
      if (!distinct_) {
        return std::nullopt;
      }
      const Positions firsts = distinct_->firsts.view<std::uint32_t>();
      entries_.clear();
      gather(firsts, entries_.extend(firsts.size()), entries_.bytes());
      codes_.emplace(distinct_->codes.view());
    }
    return CodedStrings{entries_.view(), &*codes_};
  }

  std::string describe() const override {
    std::string text;
    for (const auto& stream : streams_) {
      text += message(text.empty() ? "" : ", ", stream->describe());
    }
    return text;
  }

 private:
  NumberType type_of(std::size_t stream) const {
    const std::size_t joins = pattern_.joins.size();
    return stream < joins ? pattern_.joins[stream].type()
                          : pattern_.fields[lone_fields_[stream - joins]].type();
  }

  bool are_printable(std::size_t stream, const void* numbers, std::size_t count) const {
    if (stream < pattern_.joins.size()) {
      const Join& join = pattern_.joins[stream];
      return key_range({join.type(), numbers, count}).high < Int256(join.product());
    }
    const PatternField& field = pattern_.fields[lone_fields_[stream - pattern_.joins.size()]];
    return key_range({field.type(), numbers, count}).high <= Int256(field.highest());
  }

  // `fetch(stream, out)` writes a stream's numbers.
  template <class Fetch>
  std::size_t convert(std::size_t count, Fetch fetch) {
    auto* numbers = numbers_.renew<std::byte>(count * sizeof(std::uint64_t));
    std::size_t digit_bytes = 0;
    std::size_t stream = 0;
    for (const Join& join : pattern_.joins) {
      fetch(stream++, numbers);
      split_fields(pattern_, join, numbers, count, batch_.fields());
      for (const Place& place : join.places) {
        digit_bytes += printer_.convert(place.field, batch_.fields()[place.field], count);
      }
    }
    for (const std::size_t field : lone_fields_) {
      fetch(stream++, numbers);
      digit_bytes += printer_.convert(field, numbers, count);
    }
    return digit_bytes;
  }

  template <class Fetch>
  void print(std::size_t count, std::uint32_t* ends, Buffer& bytes, Fetch fetch) {
    const auto print_batch = [&](std::size_t done, std::size_t size) {
      if (pattern_.is_simple()) {
        auto* numbers = numbers_.renew<std::uint64_t>(size);
        fetch(*streams_.front(), done, size, numbers);
        if (!serial_.append({pattern_.fields.front().type(), numbers, size}, ends + done, bytes)) {
          printer_.append(size, printer_.convert(0, numbers, size), ends + done, bytes);
        }
        return;
      }
      const std::size_t digit_bytes = convert(
          size, [&](std::size_t index, void* out) { fetch(*streams_[index], done, size, out); });
      printer_.append(size, digit_bytes, ends + done, bytes);
    };
    for_each_tile(count, print_batch, kDigitBatch);
  }

  NumberPredicate numbers_of(const std::vector<std::string>& operands) const {
    StringList list(numbers_.reservation());
    for (const std::string& operand : operands) {
      if (operand.size() <= pattern_.text_size() + pattern_.fields.front().most_digits()) {
        list.push(operand);
      }
    }
    if (list.count() == 0) {
      return {};
    }
    const Parsed parsed = parse(pattern_, list.view(), numbers_.reservation());
    NumberPredicate numbers;
    for (std::size_t i = 0; i < parsed.numbers(0).count; ++i) {
      numbers.push_back({Int256(parsed.number(0, i)), Int256(parsed.number(0, i))});
    }
    std::ranges::sort(numbers, std::less<>(), &KeyRange::low);
    return numbers;
  }

  Pattern pattern_;
  std::vector<std::size_t> lone_fields_;
  PatternPrinter printer_;
  SerialText serial_;
  Buffer numbers_;
  FieldBatch batch_;  // For the fields of joins.
  std::vector<std::unique_ptr<NumberDecoder>> streams_;
  // For coded().
  std::optional<numbers::DistinctRows> distinct_;
  StringList entries_;
  std::optional<numbers::PlainDecoder> codes_;
};

// Puts each tail after its head.
class TailDecoder final : public RangeDecoder {
 public:
  TailDecoder(std::unique_ptr<StringDecoder> heads, std::unique_ptr<StringDecoder> tails,
              std::size_t count, Reservation* scratch)
      : RangeDecoder(count, scratch),
        heads_(std::move(heads)),
        tails_(std::move(tails)),
        head_tile_(scratch),
        tail_tile_(scratch) {}

  void read(std::size_t begin, std::size_t count, std::uint32_t* ends, Buffer& bytes) override {
    for_each_tile(count, [&](std::size_t done, std::size_t size) {
      head_tile_.read(*heads_, begin + done, size);
      tail_tile_.read(*tails_, begin + done, size);
      append_tile(ends + done, bytes);
    });
  }

  void gather(Positions positions, std::uint32_t* ends, Buffer& bytes) override {
    for_each_tile(positions.size(), [&](std::size_t done, std::size_t size) {
      head_tile_.clear();
      tail_tile_.clear();
      heads_->gather(positions.subspan(done, size), head_tile_.extend(size), head_tile_.bytes());
      tails_->gather(positions.subspan(done, size), tail_tile_.extend(size), tail_tile_.bytes());
      append_tile(ends + done, bytes);
    });
  }

  void match(const StringPredicate& predicate, std::uint8_t* out) override {
    match_tiles(predicate, out);
  }

  std::string describe() const override {
    return message(heads_->describe(), ", ", tails_->describe());
  }

 private:
  void append_tile(std::uint32_t* ends, Buffer& bytes) const {
    const Strings heads = head_tile_.view();
    const Strings tails = tail_tile_.view();
    std::size_t end = bytes.size();
    bytes.extend(text_size(heads) + text_size(tails));
    char* text = bytes.data<char>();
    for (std::size_t i = 0; i < heads.count; ++i) {
      const std::string_view head = heads[i];
      const std::string_view tail = tails[i];
      copy_blocks(text + end, head.data(), head.size());
      copy_blocks<Buffer::kPadding>(text + end + head.size(), tail.data(), tail.size());
      end += head.size() + tail.size();
      ends[i] = static_cast<std::uint32_t>(end);
    }
  }

  std::unique_ptr<StringDecoder> heads_;
  std::unique_ptr<StringDecoder> tails_;
  StringList head_tile_;
  StringList tail_tile_;
};

void spend(std::uint64_t size, DecodeOptions& options) {
  require_text_fits(size, options);
  options.max_bytes = std::min<std::uint64_t>(options.max_bytes, kMostText) - size;
}

}  // namespace

std::unique_ptr<StringDecoder> open_followers(ByteReader& payload, std::size_t count,
                                              DecodeOptions& options) {
  require_text_fits(count, options);  // Each has a digit.
  Pattern pattern = read_pattern(payload);
  const bool has_tail = pattern.has_tail;
  auto heads = std::make_unique<PatternDecoder>(std::move(pattern), payload, count, options);
  if (options.untrusted) {
    spend(heads->check(), options);
  }
  if (!has_tail) {
    return heads;
  }
  DecodeOptions for_tails = options;
  for_tails.max_bytes = payload.varint();
  if (options.untrusted) {
    spend(for_tails.max_bytes, options);
  }
  return std::make_unique<TailDecoder>(std::move(heads), open_strings(payload, count, for_tails),
                                       count, options.scratch);
}

}  // namespace colstash::detail::strings
