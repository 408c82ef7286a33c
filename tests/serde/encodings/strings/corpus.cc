#include "serde/encodings/strings/corpus.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>

#include "colstash/error.h"

namespace colstash::detail::strings {
namespace {

constexpr std::string_view kHex = "0123456789abcdef";

std::uint64_t power_of_ten(std::size_t exponent) {
  return exponent == 0 ? 1 : 10 * power_of_ten(exponent - 1);
}

// Has up to `most` digits, and as often few as many.
std::uint64_t any_length(Random& random, std::size_t most) {
  const std::uint64_t limit = power_of_ten(1 + random() % most);
  return random() % limit;
}

// Changes, adds or drops one byte of about one value in eight.
Values damaged(Values values, Random& random) {
  constexpr std::string_view kNearDigits("/0019:-a\0\xB5\xFF", 11);
  for (std::string& value : values) {
    const std::size_t at = random() % (value.size() + 1);
    const char byte = kNearDigits[random() % kNearDigits.size()];
    switch (random() % 32) {
      case 0:
        value.insert(at, 1, byte);
        break;
      case 1:
        value.replace(at, 1, 1, byte);
        break;
      case 2:
        value.erase(at, 1);
        break;
      case 3:
        value.resize(at);
        break;
      default:
        break;
    }
  }
  return values;
}

std::vector<Kind> identifier_kinds(Random& random, std::size_t count) {
  const auto kind = [&](const char* name, const std::function<std::string(std::size_t)>& value) {
    return Kind{name, generate(count, value)};
  };
  return {
      kind("ids in order", [&](auto i) { return message("id-", 99'999'990 + i); }),
      kind("short ids", [&](auto) { return message("k", any_length(random, 8)); }),
      kind("long ids", [&](auto) { return message(any_length(random, 16), ".png"); }),
      kind("padded ids", [&](auto) { return "Customer#" + padded(any_length(random, 11), 9); }),
      kind("64-bit numbers", [&](auto) { return message(random()); }),
      kind("40 digits", [&](auto) { return "n" + random_text(random, 40, "0123456789") + "x"; }),
      kind("long text around",
           [&](auto i) { return message(std::string(100, 'p'), i, std::string(90, 's')); }),
      kind(
          "addresses",
          [&](auto) { return message("10.", random() % 256, ".", random() % 256, ":", random()); }),
      kind("dates",
           [&](auto i) {
             return message(1999 + i / 336, "-", padded(1 + i / 28 % 12, 2), "-",
                            padded(1 + i % 28, 2));
           }),
  };
}

}  // namespace

std::uint64_t test_seed() {
  static const std::uint64_t seed = [] {
    const char* given = std::getenv("COLSTASH_TEST_SEED");  // NOLINT(concurrency-mt-unsafe)
    const std::uint64_t chosen = given != nullptr ? std::strtoull(given, nullptr, 10) : 22367;
    std::puts(message("COLSTASH_TEST_SEED=", chosen).c_str());
    return chosen;
  }();
  return seed;
}

Values generate(std::size_t count, const std::function<std::string(std::size_t)>& value) {
  Values values;
  values.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    values.push_back(value(i));
  }
  return values;
}

std::string padded(std::uint64_t number, std::size_t width) {
  const std::string digits = std::to_string(number);
  return std::string(width - std::min(width, digits.size()), '0') + digits;
}

std::string random_text(Random& random, std::size_t length, std::string_view letters) {
  std::string text(length, ' ');
  for (char& letter : text) {
    letter = letters[random() % letters.size()];
  }
  return text;
}

std::string random_bytes(Random& random, std::size_t length) {
  std::string text(length, ' ');
  for (char& byte : text) {
    byte = static_cast<char>(random());
  }
  return text;
}

std::string sentence(Random& random, std::size_t words) {
  static constexpr std::array kSyllables{"ka", "lo", "min", "ter", "su", "pra", "ng", "東",
                                         "京", "é",  "ou",  "sh",  "wi", "ble", "x",  "tion"};
  std::string text;
  for (std::size_t word = 0; word < words; ++word) {
    for (std::size_t left = 1 + random() % 3; left > 0; --left) {
      text += kSyllables[random() % kSyllables.size()];
    }
    text += ' ';
  }
  return text;
}

std::vector<Kind> ordinary_kinds(Random& random, std::size_t count) {
  std::vector<Kind> kinds = identifier_kinds(random, count);
  for (std::size_t i = 0, clean = kinds.size(); i < clean; ++i) {
    kinds.push_back({"damaged " + kinds[i].name, damaged(kinds[i].values, random)});
  }
  const auto add = [&](const char* name, const std::function<std::string(std::size_t)>& value) {
    kinds.push_back({name, generate(count, value)});
  };
  const Values names = generate(1 + count / 3, [&](auto) { return sentence(random, 2); });
  add("constant", [&](auto) { return "the same"; });
  add("empty", [&](auto) { return ""; });
  add("mostly one", [&](auto) {
    return random() % 20 != 0 ? "none" : names[random() % names.size()].substr(0, 2);
  });
  add("names", [&](auto) { return names[random() % names.size()]; });
  add("sentences", [&](auto) { return sentence(random, random() % 12); });
  add("paths", [&](auto i) { return "/usr/share/" + names[i / 9] + "/" + sentence(random, 1); });
  add("hex", [&](auto) { return random_text(random, 32, kHex); });
  add("binary", [&](auto) { return random_bytes(random, random() % 40); });
  add("zeros and ones", [&](auto) { return random_text(random, random() % 36, {"\0\xFF", 2}); });
  return kinds;
}

std::vector<Kind> extreme_kinds(Random& random) {
  Values powers;
  for (std::size_t exponent = 0; exponent < 20; ++exponent) {
    powers.push_back(message(power_of_ten(exponent) - 1));
    powers.push_back(message(power_of_ten(exponent)));
  }
  std::vector<Kind> kinds{
      {"one empty value", {""}},
      {"one digit", {"7"}},
      {"powers of ten to 8 digits", {powers.begin(), powers.begin() + 17}},
      {"powers of ten to 16 digits", {powers.begin(), powers.begin() + 33}},
      {"powers of ten", powers},
      {"around 64 bits", {"18446744073709551615", "18446744073709551616", "99999999999999999999"}},
      {"last value cut short", {"a1tail", "a2tail", "a3tail", "a4tai"}},
      {"last value empty",
       {message(std::string(200, 'p'), 1), message(std::string(200, 'p'), 2), ""}},
      {"no high bound", {std::string(40, '\xFF'), std::string(32, '\xFF'), "a"}},
      {"every byte", generate(256, [](auto i) { return std::string(1, static_cast<char>(i)); })},
      {"every four digits", generate(10'000, [](auto i) { return message(i * 10'001); })},
      {"prefixes of each other", generate(300, [](auto i) { return std::string(i, '\0'); })},
      {"one long value", {"", sentence(random, 20'000), "", "x"}},
      {"long noise", {random_bytes(random, 65'536), random_bytes(random, 1)}},
  };
  for (const std::size_t size : {1'023, 1'024, 1'025, 4'096, 4'103, 4'104}) {
    kinds.push_back({message(size, " equal bytes"), {std::string(size - 1, 'a'), "a"}});
  }
  return kinds;
}

}  // namespace colstash::detail::strings
