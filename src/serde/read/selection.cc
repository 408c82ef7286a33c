#include "serde/read/selection.h"

#include <array>
#include <cstring>

#include "serde/column/nulls.h"
#include "serde/encodings/numbers/lanes.h"

namespace colstash::detail {
namespace {

constexpr std::uint32_t kGroup = 8;
using Group = std::array<std::uint32_t, kGroup>;

// For each set of eight flags, the places of those that are set.
constexpr auto kPlaces = [] {
  std::array<Group, 1U << kGroup> table{};
  for (std::uint32_t bits = 0; bits < table.size(); ++bits) {
    std::size_t found = 0;
    for (std::uint32_t place = 0; place < kGroup; ++place) {
      if ((bits >> place & 1) != 0) {
        table[bits][found++] = place;
      }
    }
  }
  return table;
}();

// Writes a whole group whatever the flags are, so that they cost no branch.
std::uint32_t* list_group(std::uint64_t flags, std::uint32_t first, std::uint32_t* out) {
  Group places = kPlaces[numbers::bits_of_flags(flags)];
  for (std::uint32_t& place : places) {
    place += first;
  }
  store(out, places);
  return out + (flags * 0x0101'0101'0101'0101 >> 56);
}

void list_rows(std::span<std::uint8_t> flags, std::uint32_t* out) {
  using Stretch = std::array<std::uint64_t, Buffer::kPadding / kGroup>;
  std::memset(flags.data() + flags.size(), 0, sizeof(Stretch));
  for (std::uint32_t first = 0; first < flags.size(); first += sizeof(Stretch)) {
    const auto stretch = load<Stretch>(flags.data() + first);
    std::uint64_t any = 0;
    for (const std::uint64_t group : stretch) {
      any |= group;
    }
    if (any != 0) {
      for (std::uint32_t group = 0; group < stretch.size(); ++group) {
        out = list_group(stretch[group], first + group * kGroup, out);
      }
    }
  }
}

}  // namespace

Rows select_rows(std::span<std::uint8_t> flags, Buffer& positions) {
  const std::size_t count = count_valid(flags);
  if (count == 0) {
    return {};
  }
  // A filter on a sorted column keeps one range, which decodes faster than a list.
  const auto* first = static_cast<const std::uint8_t*>(std::memchr(flags.data(), 1, flags.size()));
  if (std::memchr(first, 0, count) == nullptr) {
    return {static_cast<std::size_t>(first - flags.data()), count};
  }
  list_rows(flags, positions.renew<std::uint32_t>(count));
  return Rows(positions.view<std::uint32_t>());
}

Rows narrow_rows(const Rows& rows, const std::uint8_t* flags, Buffer& positions) {
  // If the rows are listed there already, there is room, and so the list stays where it is.
  auto* kept = positions.renew<std::uint32_t>(rows.size());
  std::size_t count = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    kept[count] = static_cast<std::uint32_t>(rows[i]);
    count += flags[i];
  }
  return Rows(Positions(kept, count));
}

}  // namespace colstash::detail
