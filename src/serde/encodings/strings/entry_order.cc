#include "serde/encodings/strings/entry_order.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <utility>

#include "serde/encodings/strings/sample.h"
#include "serde/encodings/strings/words.h"

namespace colstash::detail::strings {
namespace {

// An item is a sort key in its high bits and a code in its low ones.
using Item = std::uint64_t;
constexpr std::size_t kKeyBytes = sizeof(Item) - sizeof(Code);
constexpr unsigned kCodeBits = 8 * sizeof(Code);

Code code_of(Item item) {
  return static_cast<Code>(item);
}

// Least significant byte first. `spare` is as large as `items`.
void sort_items(std::span<Item> items, Item* spare) {
  constexpr std::size_t kFewItems = 128;
  if (items.size() <= kFewItems) {
    std::ranges::sort(items);
    return;
  }
  static_assert(kKeyBytes % 2 == 0, "the last pass must end in `items`");
  std::span<Item> other(spare, items.size());
  for (unsigned shift = kCodeBits; shift < 64; shift += 8) {
    std::array<std::uint32_t, 256> places{};
    for (const Item item : items) {
      ++places[item >> shift & 0xFF];
    }
    std::exclusive_scan(places.begin(), places.end(), places.begin(), std::uint32_t{0});
    for (const Item item : items) {
      other[places[item >> shift & 0xFF]++] = item;
    }
    std::swap(items, other);
  }
}

// Sorts entries that agree in their first `depth` bytes. Nothing relies on the order, so entries
// that agree for very long are left as they are.
void sort_by_text(const Strings& strings, std::span<const std::uint32_t> firsts,
                  std::span<Item> items, Item* spare, std::size_t depth) {
  constexpr std::size_t kDeepest = 96;
  for (Item& item : items) {
    std::string_view rest = strings[firsts[code_of(item)]];
    rest.remove_prefix(std::min(depth, rest.size()));
    const std::uint64_t key = masked_word(rest.data(), std::min(rest.size(), kKeyBytes));
    item = __builtin_bswap64(key) | code_of(item);
  }
  sort_items(items, spare);
  for (std::size_t begin = 0, end = 1; depth < kDeepest && begin < items.size(); begin = end++) {
    while (end < items.size() && items[end] >> kCodeBits == items[begin] >> kCodeBits) {
      ++end;
    }
    if (end - begin > 2) {
      sort_by_text(strings, firsts, items.subspan(begin, end - begin), spare, depth + kKeyBytes);
    }
  }
}

// Sorting lets entries share prefixes, but scatters codes that would be near their neighbours.
bool text_outweighs_codes(const Strings& strings, Distinct& distinct) {
  constexpr std::size_t kFewEntries = 256;
  std::size_t text = 0;
  for (const std::uint32_t first : distinct.firsts()) {
    text += strings[first].size();
  }
  return distinct.firsts().size() > kFewEntries && text > 2 * strings.count;
}

// Puts the commonest entries first, and returns whether few of them make up most of the values:
// the codes then pack narrowly, with the rare ones as patches.
bool sort_by_frequency(std::span<const Code> codes, std::span<Item> items, Item* spare) {
  constexpr std::size_t kMostPicks = 1024;
  const std::size_t picks = std::min(kMostPicks, codes.size());
  if (items.size() > picks / 4) {
    return false;
  }
  for (Item& item : items) {
    item |= Item{picks} << kCodeBits;
  }
  for (std::size_t pick = 0; pick < picks; ++pick) {
    items[codes[spread(pick, picks, codes.size())]] -= Item{1} << kCodeBits;
  }
  sort_items(items, spare);
  std::size_t rare_picks = 0;
  for (const Item item : items.subspan(std::bit_ceil(items.size()) / 2)) {
    rare_picks += picks - (item >> kCodeBits);
  }
  return rare_picks < picks / 16;
}

}  // namespace

Buffer order_entries(const Strings& strings, Distinct& distinct, Reservation* scratch) {
  const std::span<const std::uint32_t> firsts = distinct.firsts();
  Buffer positions(scratch);
  positions.append(firsts.data(), firsts.size_bytes());

  Buffer sorting(scratch);
  const std::span<Item> items(sorting.extend<Item>(2 * firsts.size()), firsts.size());
  Item* spare = items.data() + items.size();
  std::iota(items.begin(), items.end(), Item{0});
  if (text_outweighs_codes(strings, distinct)) {
    sort_by_text(strings, firsts, items, spare, 0);
  } else if (!sort_by_frequency(distinct.codes(), items, spare)) {
    return positions;
  }

  Item* new_codes = spare;
  for (std::size_t place = 0; place < items.size(); ++place) {
    positions.data<std::uint32_t>()[place] = firsts[code_of(items[place])];
    new_codes[code_of(items[place])] = place;
  }
#pragma GCC unroll 4
  for (Code& code : distinct.codes()) {
    code = code_of(new_codes[code]);
  }
  return positions;
}

}  // namespace colstash::detail::strings
