#include "serde/column/spread_kernel.h"

#include <algorithm>
#include <array>

#include "serde/encodings/bytes.h"
#include "serde/encodings/numbers/lanes.h"
#include "serde/encodings/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "serde/column/spread_kernel.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace colstash::detail::HWY_NAMESPACE {
namespace {

#if HWY_TARGET != HWY_SCALAR
namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t kStretch = 32;
constexpr std::size_t kGroup = 8;
constexpr std::uint64_t kAllValid = 0x0101'0101'0101'0101;

// The rows that one shuffle places.
template <std::size_t kWidth>
constexpr std::size_t kStep = std::min(kGroup, 16 / kWidth);

// For each pattern of valid rows, which packed byte goes to each place. The top bit makes a zero.
template <std::size_t kWidth>
constexpr auto kShuffles = [] {
  std::array<std::array<std::uint8_t, kStep<kWidth> * kWidth>, 1U << kStep<kWidth>> shuffles{};
  for (std::size_t pattern = 0; pattern < shuffles.size(); ++pattern) {
    std::uint8_t next = 0;
    for (std::size_t place = 0; place < shuffles[pattern].size(); ++place) {
      shuffles[pattern][place] = (pattern >> (place / kWidth) & 1U) != 0 ? next++ : 0x80;
    }
  }
  return shuffles;
}();

// Fills the group of rows that begins at `row`. Returns how many rows before it are valid.
template <std::size_t kWidth>
HWY_INLINE std::size_t spread_group(std::uint8_t* values, std::size_t row, std::uint64_t flags,
                                    std::size_t valid) {
  constexpr std::size_t kRows = kStep<kWidth>;
  const hn::FixedTag<std::uint8_t, kRows * kWidth> tag;
  const auto bits = numbers::bits_of_flags(flags);
  HWY_UNROLL(4)
  for (std::size_t end = kGroup; end != 0; end -= kRows) {
    const unsigned pattern = bits >> (end - kRows) & ((1U << kRows) - 1);
    valid -= hwy::PopCount(pattern);
    const auto packed = hn::LoadU(tag, values + valid * kWidth);
    const auto shuffle = hn::LoadU(tag, kShuffles<kWidth>[pattern].data());
    hn::StoreU(hn::TableLookupBytesOr0(packed, shuffle), tag,
               values + (row + end - kRows) * kWidth);
  }
  return valid;
}

#if HWY_MAX_BYTES > 16
// For each pattern of four valid rows of 8 bytes: which packed word of 4 bytes goes to each place,
// and then which places keep theirs.
alignas(64) constexpr auto kWordMoves = [] {
  std::array<std::array<std::int32_t, 16>, 16> moves{};
  for (std::size_t pattern = 0; pattern < moves.size(); ++pattern) {
    std::int32_t next = 0;
    for (std::size_t place = 0; place < 8; ++place) {
      if ((pattern >> (place / 2) & 1U) != 0) {
        moves[pattern][place] = next++;
        moves[pattern][8 + place] = -1;
      }
    }
  }
  return moves;
}();

template <>
HWY_INLINE std::size_t spread_group<8>(std::uint8_t* values, std::size_t row, std::uint64_t flags,
                                       std::size_t valid) {
  constexpr std::size_t kRows = 4;
  const hn::FixedTag<std::int32_t, 2 * kRows> tag;
  auto* words = reinterpret_cast<std::int32_t*>(values);
  const auto bits = numbers::bits_of_flags(flags);
  HWY_UNROLL(2)
  for (std::size_t end = kGroup; end != 0; end -= kRows) {
    const unsigned pattern = bits >> (end - kRows) & ((1U << kRows) - 1);
    valid -= hwy::PopCount(pattern);
    const std::int32_t* moves = kWordMoves[pattern].data();
    const auto placed =
        hn::TableLookupLanes(hn::LoadU(tag, words + 2 * valid), hn::SetTableIndices(tag, moves));
    hn::StoreU(hn::And(placed, hn::Load(tag, moves + 2 * kRows)), tag,
               words + 2 * (row + end - kRows));
  }
  return valid;
}
#endif

template <std::size_t kWidth>
HWY_INLINE void move_stretch(const std::uint8_t* from, std::uint8_t* to) {
  const hn::CappedTag<std::uint8_t, kStretch> tag;
  HWY_UNROLL(8)
  for (std::size_t end = kStretch * kWidth; end != 0; end -= hn::Lanes(tag)) {
    hn::StoreU(hn::LoadU(tag, from + end - hn::Lanes(tag)), tag, to + end - hn::Lanes(tag));
  }
}

template <std::size_t kWidth>
HWY_INLINE void clear_stretch(std::uint8_t* values) {
  const hn::CappedTag<std::uint8_t, kStretch> tag;
  HWY_UNROLL(8)
  for (std::size_t done = 0; done < kStretch * kWidth; done += hn::Lanes(tag)) {
    hn::StoreU(hn::Zero(tag), tag, values + done);
  }
}

template <std::size_t kWidth>
FirstRows spread_stretches(std::uint8_t* values, Validity validity, std::size_t valid) {
  std::size_t row = validity.size();
  while (row >= kStretch && row > valid) {
    row -= kStretch;
    const auto flags = load<std::array<std::uint64_t, kStretch / kGroup>>(&validity[row]);
    if ((flags[0] & flags[1] & flags[2] & flags[3]) == kAllValid) {
      valid -= kStretch;
      move_stretch<kWidth>(values + valid * kWidth, values + row * kWidth);
      continue;
    }
    if ((flags[0] | flags[1] | flags[2] | flags[3]) == 0) {
      clear_stretch<kWidth>(values + row * kWidth);
      continue;
    }
    HWY_UNROLL(4)
    for (std::size_t end = kStretch / kGroup; end != 0; --end) {
      valid = spread_group<kWidth>(values, row + (end - 1) * kGroup, flags[end - 1], valid);
    }
  }
  return {row, valid};
}

// The reverse of kShuffles: the valid rows' bytes come first.
template <std::size_t kWidth>
constexpr auto kPackingShuffles = [] {
  auto shuffles = kShuffles<kWidth>;
  for (std::size_t pattern = 0; pattern < shuffles.size(); ++pattern) {
    for (std::size_t place = 0; place < shuffles[pattern].size(); ++place) {
      if (const std::uint8_t packed = kShuffles<kWidth>[pattern][place]; packed != 0x80) {
        shuffles[pattern][packed] = static_cast<std::uint8_t>(place);
      }
    }
  }
  return shuffles;
}();

// Each store is a whole step wide, so it stops where less than that is left to pack.
template <std::size_t kWidth>
FirstRows pack_groups(const std::uint8_t* values, Validity validity, std::uint8_t* packed) {
  constexpr std::size_t kRows = kStep<kWidth>;
  const hn::FixedTag<std::uint8_t, kRows * kWidth> tag;
  const std::size_t all_valid = count_valid(validity);
  FirstRows done{0, 0};
  for (; done.valid + 2 * kGroup <= all_valid; done.rows += kGroup) {
    const unsigned bits = numbers::bits_of_flags(load<std::uint64_t>(&validity[done.rows]));
    HWY_UNROLL(8)
    for (std::size_t first = 0; first < kGroup; first += kRows) {
      const unsigned pattern = bits >> first & ((1U << kRows) - 1);
      const auto some = hn::LoadU(tag, values + (done.rows + first) * kWidth);
      const auto shuffle = hn::LoadU(tag, kPackingShuffles<kWidth>[pattern].data());
      hn::StoreU(hn::TableLookupBytesOr0(some, shuffle), tag, packed + done.valid * kWidth);
      done.valid += hwy::PopCount(pattern);
    }
  }
  return done;
}
#endif

FirstRows pack_kernel([[maybe_unused]] const std::uint8_t* values,
                      [[maybe_unused]] std::size_t width, [[maybe_unused]] Validity validity,
                      [[maybe_unused]] std::uint8_t* packed) {
#if HWY_TARGET != HWY_SCALAR
  switch (width) {
    case 1:
      return pack_groups<1>(values, validity, packed);
    case 2:
      return pack_groups<2>(values, validity, packed);
    case 4:
      return pack_groups<4>(values, validity, packed);
    case 8:
      return pack_groups<8>(values, validity, packed);
    default:
      break;
  }
#endif
  return {0, 0};
}

FirstRows spread_kernel([[maybe_unused]] std::uint8_t* values, [[maybe_unused]] std::size_t width,
                        Validity validity, std::size_t valid) {
#if HWY_TARGET != HWY_SCALAR
  switch (width) {
    case 1:
      return spread_stretches<1>(values, validity, valid);
    case 2:
      return spread_stretches<2>(values, validity, valid);
    case 4:
      return spread_stretches<4>(values, validity, valid);
    case 8:
      return spread_stretches<8>(values, validity, valid);
    case 16:
      return spread_stretches<16>(values, validity, valid);
    default:
      break;
  }
#endif
  return {validity.size(), valid};
}

}  // namespace
}  // namespace colstash::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace colstash::detail {

HWY_EXPORT(pack_kernel);
HWY_EXPORT(spread_kernel);

FirstRows pack_first_rows(const void* values, std::size_t width, Validity validity, void* packed) {
  return HWY_DYNAMIC_DISPATCH(pack_kernel)(static_cast<const std::uint8_t*>(values), width,
                                           validity, static_cast<std::uint8_t*>(packed));
}

FirstRows spread_last_rows(void* values, std::size_t width, Validity validity, std::size_t valid) {
  return HWY_DYNAMIC_DISPATCH(spread_kernel)(static_cast<std::uint8_t*>(values), width, validity,
                                             valid);
}

}  // namespace colstash::detail
#endif
