#include "serde/encodings/strings/template_decoder.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <ranges>
#include <utility>
#include <vector>

#include "serde/encodings/strings/digit_kernels.h"
#include "serde/encodings/strings/encoding.h"
#include "serde/encodings/strings/pattern_parser.h"
#include "serde/encodings/strings/pattern_printer.h"
#include "serde/encodings/strings/range_decoder.h"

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

// The strings that follow the pattern, as a stream of their own.
class FollowerDecoder final : public RangeDecoder {
 public:
  FollowerDecoder(Pattern pattern, ByteReader& payload, std::size_t count,
                  const DecodeOptions& options)
      : RangeDecoder(count, options.scratch),
        pattern_(std::move(pattern)),
        printer_(pattern_, std::min(count, kDigitBatch), options.scratch),
        numbers_(options.scratch) {
    for (const PatternField& field : pattern_.fields) {
      fields_.push_back(open_numbers(payload, field.type(), count, options));
    }
  }

  // Checks the numbers, and returns the size of the text.
  std::uint64_t check() {
    std::uint64_t size = count() * pattern_.text_size();
    const auto check_batch = [&](std::size_t begin, std::size_t values) {
      size += convert(values, [&](std::size_t index, void* out) {
        fields_[index]->read(begin, values, out);
        const PatternField& field = pattern_.fields[index];
        const std::uint64_t limit = std::uint64_t{kGroupLimit} * (field.wide ? kGroupLimit : 1);
        require_sound(key_range({field.type(), out, values}).high < Int256(limit),
                      "a number has too many digits for its template");
      });
    };
    for_each_tile(count(), check_batch, kDigitBatch);
    return size;
  }

  void read(std::size_t begin, std::size_t count, std::uint32_t* ends, Buffer& bytes) override {
    print(count, ends, bytes,
          [&](NumberDecoder& field, std::size_t done, std::size_t size, void* out) {
            field.read(begin + done, size, out);
          });
  }

  void gather(Positions positions, std::uint32_t* ends, Buffer& bytes) override {
    print(positions.size(), ends, bytes,
          [&](NumberDecoder& field, std::size_t done, std::size_t size, void* out) {
            field.gather(positions.subspan(done, size), out);
          });
  }

  // With one field, a list or a few ranges of strings are numbers, and nothing need be printed.
  void match(const StringPredicate& predicate, std::uint8_t* out) override {
    constexpr std::size_t kMostEnds = 16;
    const bool is_ranges = predicate.kind == StringPredicate::Kind::within;
    if (fields_.size() > 1 || predicate.pattern || !predicate.parts.empty() ||
        (is_ranges && predicate.operands.size() > kMostEnds)) {
      match_tiles(predicate, out);
      return;
    }
    const NumberPredicate numbers =
        is_ranges ? numbers_within(pattern_, predicate.operands) : numbers_of(predicate.operands);
    fields_.front()->match(numbers, out);
    if (predicate.kind == StringPredicate::Kind::not_equal) {
      std::transform(out, out + count(), out, std::logical_not<>());
    }
  }

  std::string describe() const override {
    std::string text;
    for (const auto& field : fields_) {
      text += message(text.empty() ? "" : ", ", field->describe());
    }
    return text;
  }

 private:
  template <class Fetch>
  std::size_t convert(std::size_t count, Fetch fetch) {
    std::size_t digit_bytes = 0;
    for (std::size_t index = 0; index < fields_.size(); ++index) {
      void* numbers = numbers_.renew<std::uint64_t>(count);
      fetch(index, numbers);
      digit_bytes += printer_.convert(index, numbers, count);
    }
    return digit_bytes;
  }

  template <class Fetch>
  void print(std::size_t count, std::uint32_t* ends, Buffer& bytes, Fetch fetch) {
    const auto print_batch = [&](std::size_t done, std::size_t size) {
      const std::size_t digit_bytes = convert(
          size, [&](std::size_t index, void* out) { fetch(*fields_[index], done, size, out); });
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
    for (std::size_t i = 0; i < parsed.field(0).count; ++i) {
      numbers.push_back({Int256(parsed.number(0, i)), Int256(parsed.number(0, i))});
    }
    std::ranges::sort(numbers, std::less<>(), &KeyRange::low);
    return numbers;
  }

  Pattern pattern_;
  PatternPrinter printer_;
  Buffer numbers_;
  std::vector<std::unique_ptr<NumberDecoder>> fields_;
};

// Puts the exceptions back among the followers.
class TemplateDecoder final : public RangeDecoder {
 public:
  TemplateDecoder(ByteReader& payload, std::size_t count, const DecodeOptions& options)
      : RangeDecoder(count, options.scratch), positions_(options.scratch), pool_(options.scratch) {
    const std::uint64_t exceptions = payload.varint();
    require_sound(exceptions <= count / 2, "most strings are exceptions to their template");
    require_text_fits(count - exceptions, options);  // Each has a digit.
    followers_ = std::make_unique<FollowerDecoder>(read_pattern(payload), payload,
                                                   count - exceptions, options);
    DecodeOptions for_exceptions = options;
    if (options.untrusted) {
      const std::uint64_t size = followers_->check();
      require_text_fits(size, options);
      for_exceptions.max_bytes = std::min<std::uint64_t>(options.max_bytes, kMostText) - size;
    }
    if (exceptions == 0) {
      return;
    }
    const auto stored_positions = open_numbers(payload, kUint32, exceptions, options);
    stored_positions->read(0, exceptions, positions_.extend<std::uint32_t>(exceptions));
    exceptions_ = open_strings(payload, exceptions, for_exceptions);
    if (options.untrusted) {
      require_sound(
          std::ranges::adjacent_find(positions(), std::greater_equal<>()) == positions().end() &&
              positions().back() < count,
          "the exceptions to a template are out of order or range");
    }
  }

  void read(std::size_t begin, std::size_t count, std::uint32_t* ends, Buffer& bytes) override {
    for_each_tile(count, [&](std::size_t done, std::size_t size) {
      read_tile(begin + done, size, ends + done, bytes);
    });
  }

  void gather(Positions wanted, std::uint32_t* ends, Buffer& bytes) override {
    if (exceptions_) {
      RangeDecoder::gather(wanted, ends, bytes);
    } else {
      followers_->gather(wanted, ends, bytes);
    }
  }

  void match(const StringPredicate& predicate, std::uint8_t* out) override {
    followers_->match(predicate, out);
    if (!exceptions_) {
      return;
    }
    Buffer scratch(positions_.reservation());
    auto* matches = scratch.extend<std::uint8_t>(positions().size());
    exceptions_->match(predicate, matches);
    // From the back, each stretch of followers moves up by the exceptions before it.
    std::size_t end = count();
    for (std::size_t before = positions().size(); before > 0; --before) {
      const std::size_t position = positions()[before - 1];
      std::memmove(out + position + 1, out + position + 1 - before, end - position - 1);
      out[position] = matches[before - 1];
      end = position;
    }
  }

  std::string describe() const override {
    return message(kTemplate.name, "(", followers_->describe(),
                   exceptions_ ? ", " + exceptions_->describe() : "", ")");
  }

 private:
  Positions positions() const { return positions_.view<std::uint32_t>(); }

  std::size_t exceptions_before(std::size_t position) const {
    return static_cast<std::size_t>(std::ranges::lower_bound(positions(), position) -
                                    positions().begin());
  }

  void read_tile(std::size_t begin, std::size_t count, std::uint32_t* ends, Buffer& bytes) {
    const std::size_t skipped = exceptions_before(begin);
    const Positions odd = positions().subspan(skipped, exceptions_before(begin + count) - skipped);
    if (odd.empty()) {
      followers_->read(begin - skipped, count, ends, bytes);
      return;
    }
    pool_.read(*exceptions_, skipped, odd.size());
    followers_->read(begin - skipped, count - odd.size(), pool_.extend(count - odd.size()),
                     pool_.bytes());
    std::array<std::uint32_t, kTile> order;
    std::size_t seen = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const bool is_odd = seen < odd.size() && odd[seen] == begin + i;
      order[i] = static_cast<std::uint32_t>(is_odd ? seen++ : odd.size() + i - seen);
    }
    append_selected(pool_.view(), Positions(order.data(), count), ends, bytes);
  }

  std::unique_ptr<FollowerDecoder> followers_;
  std::unique_ptr<StringDecoder> exceptions_;  // Null if there are none.
  Buffer positions_;
  StringList pool_;  // A tile's exceptions, then its followers.
};

}  // namespace

std::unique_ptr<StringDecoder> open_template(ByteReader& payload, std::size_t count,
                                             const DecodeOptions& options) {
  return open_as<TemplateDecoder>(payload, count, options);
}

}  // namespace colstash::detail::strings
