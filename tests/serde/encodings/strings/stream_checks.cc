#include "serde/encodings/strings/stream_checks.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "serde/encodings/numbers.h"
#include "serde/encodings/strings/choose.h"

#include "serde/encodings/strings/like.h"

namespace colstash::detail::strings {
namespace {

// Decoders append, so each is given bytes that it must leave alone.
constexpr std::string_view kEarlier = "earlier";

template <class Decode>
Values decoded(std::size_t count, Decode decode) {
  Buffer bytes;
  bytes.append(kEarlier.data(), kEarlier.size());
  Buffer ends;
  decode(ends.extend<std::uint32_t>(count), bytes);
  const std::string_view text(bytes.data<char>(), bytes.size());
  EXPECT_TRUE(text.starts_with(kEarlier));
  Values values;
  values.reserve(count);
  std::size_t begin = kEarlier.size();
  for (const std::uint32_t end : ends.view<std::uint32_t>()) {
    values.emplace_back(text.substr(begin, end - begin));
    begin = end;
  }
  EXPECT_EQ(begin, text.size());
  return values;
}

std::string operand_near(const Values& values, Random& random) {
  std::string operand = values[random() % values.size()];
  switch (random() % 6) {
    case 0:
      return operand.substr(0, random() % (operand.size() + 1));
    case 1:
      return operand + '\0';
    case 2:
      return operand.insert(random() % (operand.size() + 1), "0");
    default:
      return operand;
  }
}

}  // namespace

StringList to_list(const Values& values, char padding) {
  StringList list(nullptr);
  for (const std::string& value : values) {
    list.push(value);
  }
  std::memset(list.bytes().data() + list.bytes().size(), padding, Buffer::kPadding);
  return list;
}

std::unique_ptr<StringDecoder> Encoded::open(const DecodeOptions& options) const {
  ByteReader reader(bytes.view());
  return open_strings(reader, count, options);
}

std::optional<Encoded> force(const Encoding& encoding, const Strings& strings, int depth) {
  Encoded encoded{.bytes = Buffer(), .count = strings.count};
  Attempt attempt{.strings = strings, .scratch = nullptr, .inner_depth = depth - 1};
  if (!try_encoding(encoding, attempt, encoded.bytes)) {
    EXPECT_TRUE(encoded.bytes.empty());
    return std::nullopt;
  }
  encoded.bounds = attempt.bounds;
  return encoded;
}

Encoded choose(const Values& values, const EncodeOptions& options) {
  Encoded encoded{.bytes = Buffer(), .count = values.size()};
  encoded.bounds = encode_strings(to_list(values).view(), options, encoded.bytes);
  return encoded;
}

Values read_values(StringDecoder& decoder, std::size_t begin, std::size_t count) {
  return decoded(count,
                 [&](auto* ends, Buffer& bytes) { decoder.read(begin, count, ends, bytes); });
}

std::vector<StringPredicate> predicates_near(const Values& values, Random& random) {
  using enum StringPredicate::Kind;
  std::vector<StringPredicate> predicates;
  for (const auto kind : {one_of, not_equal, within}) {
    predicates.push_back({kind, {operand_near(values, random)}});
  }
  const std::string some = operand_near(values, random);
  for (const std::string& other : {std::string(), some + '\0', operand_near(values, random)}) {
    if (other != some) {
      predicates.push_back({within, {std::min(some, other), std::max(some, other)}});
    }
  }
  std::set<std::string> several;
  for (std::size_t left = random() % 6; left > 0; --left) {
    several.insert(operand_near(values, random));
  }
  predicates.push_back({one_of, {several.begin(), several.end()}});
  return predicates;
}

void expect_reads(StringDecoder& decoder, const Values& values, Random& random) {
  ASSERT_TRUE(read_values(decoder, 0, values.size()) == values);
  for (int attempt = 0; attempt < 4; ++attempt) {
    const std::size_t begin = random() % values.size();
    const std::size_t most = attempt == 0 ? values.size() : 200;
    const std::size_t count = random() % (std::min(values.size() - begin, most) + 1);
    const std::span expected = std::span(values).subspan(begin, count);
    ASSERT_TRUE(std::ranges::equal(read_values(decoder, begin, count), expected))
        << count << " from " << begin;
  }
}

void expect_gathers(StringDecoder& decoder, const Values& values, Random& random) {
  // The sparsest first, while a decoder has worked nothing out.
  for (const std::size_t longest_step : {3000, 300, 40, 3, 1}) {
    std::vector<std::uint32_t> positions;
    Values expected;
    for (auto i = random() % longest_step; i < values.size(); i += 1 + random() % longest_step) {
      if (random() % 50 != 0) {
        positions.push_back(static_cast<std::uint32_t>(i));
        expected.push_back(values[i]);
      }
    }
    const auto gather = [&](auto* ends, Buffer& bytes) { decoder.gather(positions, ends, bytes); };
    ASSERT_TRUE(decoded(positions.size(), gather) == expected) << "steps to " << longest_step;
  }
}

// Those, and some that only joins and patterns give.
std::vector<StringPredicate> every_kind_near(const Values& values, Random& random) {
  using enum StringPredicate::Kind;
  std::vector<StringPredicate> predicates = predicates_near(values, random);
  const std::vector<std::string> several = predicates.back().operands;
  if (!several.empty()) {
    predicates.push_back({random() % 2 == 0 ? within : not_equal, several});
  }
  const std::string some = operand_near(values, random);
  const std::string middle = LikePattern::escaped(some.substr(some.size() / 2, 1 + random() % 4));
  const auto pattern = std::make_shared<LikePattern>(
      (random() % 2 == 0 ? "%" : "_%") + middle + (random() % 4 == 0 ? "" : "%"), false);
  predicates.push_back({.kind = random() % 2 == 0 ? like : not_like, .pattern = pattern});
  predicates.push_back(
      {.kind = random() % 2 == 0 ? any_of : all_of, .parts = {predicates[2], predicates.back()}});
  return predicates;
}

void expect_matches(StringDecoder& decoder, const Values& values, Random& random) {
  for (const StringPredicate& predicate : every_kind_near(values, random)) {
    Buffer out;
    auto* found = out.extend<std::uint8_t>(values.size());
    std::memset(found, 2, values.size());
    decoder.match(predicate, found);
    const std::string* value = values.data();
    for (std::size_t i = 0, count = values.size(); i < count; ++i) {
      if (found[i] != (predicate.matches(value[i]) ? 1 : 0)) {
        FAIL() << "predicate " << static_cast<int>(predicate.kind) << " at " << i;
      }
    }
  }
}

bool expect_codes(StringDecoder& decoder, const Values& values) {
  const std::optional<CodedStrings> coded = decoder.coded();
  if (!coded) {
    return false;
  }
  EXPECT_EQ(coded->entries.count, std::set(values.begin(), values.end()).size());
  std::vector<std::uint16_t> codes(values.size() + Buffer::kPadding);
  if (coded->codes != nullptr) {
    coded->codes->read(0, values.size(), codes.data());
  }
  EXPECT_TRUE(generate(values.size(),
                       [&](auto i) { return std::string(coded->entries[codes[i]]); }) == values);
  return true;
}

void expect_encloses(const StringBounds& bounds, const Values& values) {
  EXPECT_LE(bounds.low.size(), StringBounds::kMaxSize);
  EXPECT_LE(bounds.low, std::ranges::min(values));
  if (bounds.high) {
    EXPECT_LE(bounds.high->size(), StringBounds::kMaxSize);
    EXPECT_GE(*bounds.high, std::ranges::max(values));
  }
}

}  // namespace colstash::detail::strings
