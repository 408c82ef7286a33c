#include "serde/encodings/strings/bounds.h"

#include <algorithm>

#include "serde/encodings/strings/words.h"

namespace colstash::detail::strings {

std::optional<std::string> past_prefix(std::string prefix) {
  prefix.erase(prefix.find_last_not_of('\xFF') + 1);
  if (prefix.empty()) {
    return std::nullopt;
  }
  prefix.back() = static_cast<char>(static_cast<unsigned char>(prefix.back()) + 1);
  return prefix;
}

StringBounds bounds_between(std::string_view lowest, std::string_view highest) {
  const std::string head(highest.substr(0, StringBounds::kMaxSize));
  return {std::string(lowest.substr(0, StringBounds::kMaxSize)),
          head.size() == highest.size() ? head : past_prefix(head)};
}

StringBounds bounds_of(const Strings& strings) {
  // One byte more than a bound holds tells whether it must be rounded up.
  const auto head = [&](std::size_t i) { return strings[i].substr(0, StringBounds::kMaxSize + 1); };
  std::string_view lowest = head(0);
  std::string_view highest = lowest;
  OrderKey lowest_key = order_key(lowest.data(), lowest.size());
  OrderKey highest_key = lowest_key;
  for (std::size_t i = 1; i < strings.count; ++i) {
    const std::string_view value = strings[i];
    // The first word settles most values.
    const std::uint64_t front =
        __builtin_bswap64(masked_word(value.data(), std::min(value.size(), kWord)));
    if (front > lowest_key >> 64 && front < highest_key >> 64) [[likely]] {
      continue;
    }
    const OrderKey key = order_key(value.data(), value.size());
    if (key <= lowest_key && (key < lowest_key || head(i) < lowest)) {
      lowest = head(i);
      lowest_key = key;
    }
    if (key >= highest_key && (key > highest_key || head(i) > highest)) {
      highest = head(i);
      highest_key = key;
    }
  }
  return bounds_between(lowest, highest);
}

void widen(StringBounds& bounds, const StringBounds& other) {
  bounds.low = std::min(bounds.low, other.low);
  if (bounds.high && other.high) {
    bounds.high = std::max(*bounds.high, *other.high);
  } else {
    bounds.high.reset();
  }
}

}  // namespace colstash::detail::strings
