#include "serde/encodings/strings/shapes.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <ctime>
#include <iomanip>
#include <sstream>

#include "colstash/error.h"

namespace colstash::detail::strings {
namespace {

using Value = std::function<std::string(std::size_t)>;

// Shortly before 2024, so that times in order pass the end of a year.
constexpr std::uint64_t kStart = 1'704'000'000;

std::string hex(std::uint64_t number, int width = 1) {
  std::ostringstream text;
  text << std::hex << std::setfill('0') << std::setw(width) << number;
  return text.str();
}

std::string upper(std::string text) {
  std::ranges::transform(text, text.begin(), [](char byte) { return std::toupper(byte); });
  return text;
}

std::string several(std::size_t count, const char* between, const Value& part) {
  std::string text = part(0);
  for (std::size_t i = 1; i < count; ++i) {
    text += between + part(i);
  }
  return text;
}

// With no zeros at its end, but for the first `least` digits.
std::string fraction(std::uint64_t number, std::size_t scale, std::size_t least) {
  std::string digits = padded(number, scale);
  digits.resize(std::max(least, digits.find_last_not_of('0') + 1));
  return digits.empty() ? "" : "." + digits;
}

std::string ipv4(Random& random) {
  return several(4, ".", [&](auto) { return message(random() % 256); });
}

class Kinds {
 public:
  Kinds(Random& random, std::size_t count) : random_(random), count_(count) {}

  std::vector<ShapedKind> all() && {
    add_times();
    add_addresses();
    add_numbers();
    return std::move(kinds_);
  }

 private:
  void add(std::string name, double bits, const Value& value) {
    kinds_.push_back({std::move(name), bits, generate(count_, value)});
  }
  std::uint64_t bits(unsigned count) { return random_() >> (64 - count); }
  std::string later(const char* format) { return formatted_time(format, now_ += bits(8)); }

  void add_times() {
    for (const char* format :
         {"%Y-%m-%dT%H:%M:%SZ", "%d.%m.%Y %H:%M:%S", "%-m/%-d/%y %-H:%M:%S", "%b %e %H:%M:%S",
          "%m/%d/%Y %I:%M:%S %p", "%a, %d %b %Y %H:%M:%S GMT", "%Y%m%dT%H%M%S"}) {
      now_ = kStart;
      add(format, 8, [&](auto) { return later(format); });
    }
    add("shuffled times", 28,
        [&](auto) { return formatted_time("%F %T+01:00", kStart + bits(28)); });
    add("long dates", 15, [&](auto) { return formatted_time("%B %-d, %Y", bits(15) * 86'400); });
    add("times of day", 16.4, [&](auto) { return formatted_time("%T", bits(32)); });
    add("nanoseconds", 38,
        [&](auto) { return later("%FT%T") + fraction(random_() % 1'000'000'000, 9, 0) + "Z"; });
    add("log lines", 10, [&](auto) {
      constexpr std::array kMessages{" started", ": no space left on the device", "",
                                     " [cache] a block was dropped to make room for another"};
      return later("%F %T") + kMessages[bits(2)];
    });
  }

  void add_addresses() {
    add("IPv4", 32, [&](auto) { return ipv4(random_); });
    add("IPv6", 64,
        [&](auto) { return "2001:db8::" + several(4, ":", [&](auto) { return hex(bits(16)); }); });
    add("MAC", 48,
        [&](auto) { return upper(several(6, ":", [&](auto) { return hex(bits(8), 2); })); });
    add("UUID", 122, [&](auto) { return random_uuid(random_); });
    add("GUID", 122, [&](auto) { return "{" + upper(random_uuid(random_)) + "}"; });
    std::uint64_t milliseconds = kStart * 1000;
    add("UUID in order of time", 84, [&](auto) {
      milliseconds += bits(10);
      return random_uuid(random_).replace(
          0, 15, hex(milliseconds >> 16, 8) + "-" + hex(milliseconds & 0xFFFF, 4) + "-7");
    });
    add("digests", 160,
        [&](auto) { return "sha1:" + several(5, "", [&](auto) { return hex(bits(32), 8); }); });
    add("pointers", 40, [&](auto) { return "0x" + hex(bits(40)); });
    add("UUID or IPv4", 78,
        [&](auto) { return bits(1) == 0 ? random_uuid(random_) : ipv4(random_); });
  }

  void add_numbers() {
    const auto degrees = [&](auto) {
      const std::uint64_t number = bits(20);
      return message(bits(1) == 0 ? "-" : "", number / 10'000, fraction(number % 10'000, 4, 1));
    };
    add("points", 42, [&](auto) { return "(" + several(2, ", ", degrees) + ")"; });
    add("prices", 17, [&](auto) {
      const std::uint64_t cents = bits(16);
      return message(cents / 100, ".", padded(cents % 100, 2), bits(1) == 0 ? " USD" : " EUR");
    });
    add("versions", 18,
        [&](auto) { return "v" + several(3, ".", [&](auto) { return message(bits(6)); }); });
    add("twelve numbers", 120,
        [&](auto) { return several(12, ",", [&](auto) { return message(bits(10)); }); });
  }

  Random& random_;
  std::size_t count_;
  std::uint64_t now_ = kStart;
  std::vector<ShapedKind> kinds_;
};

}  // namespace

std::vector<ShapedKind> shaped_kinds(Random& random, std::size_t count) {
  return Kinds(random, count).all();
}

std::string formatted_time(const char* format, std::uint64_t seconds) {
  const auto time = static_cast<std::time_t>(seconds);
  std::tm parts{};
  gmtime_r(&time, &parts);
  std::array<char, 64> buffer{};
  return {buffer.data(), std::strftime(buffer.data(), buffer.size(), format, &parts)};
}

std::string random_uuid(Random& random) {
  const std::uint64_t high = random();
  const std::uint64_t low = random();
  return message(hex(high >> 32, 8), "-", hex(high >> 16 & 0xFFFF, 4), "-4", hex(high & 0xFFF, 3),
                 "-", hex(0x8000 | low >> 50), "-", hex(low << 16 >> 16, 12));
}

}  // namespace colstash::detail::strings
