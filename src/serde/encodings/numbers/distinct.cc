#include "serde/encodings/numbers/distinct.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <random>

#include "serde/encodings/numbers/map_kernels.h"
#include "serde/encodings/numbers/reduce_kernels.h"

namespace colstash::detail::numbers {
namespace {

constexpr Code kNone = kMostDistinct;
constexpr unsigned kSortedBits = 40;
// Many times the collisions that chance brings. Lanes that take more suit the hash badly.
constexpr std::size_t kCollisionsPerValue = 16;

// An open-addressed table of codes. Lanes in a narrow range index it directly, and never collide.
template <class Lane>
class Interner {
 public:
  Interner(const Input& input, std::size_t most, Reservation* scratch)
      : most_(most),
        most_collisions_(kCollisionsPerValue * input.count),
        slots_(scratch),
        entries_(input.type, scratch) {
    const std::uint64_t range =
        input.known_extent ? spread(*input.known_extent, sizeof(Lane)) : lane_mask(sizeof(Lane));
    if (range < std::min<std::size_t>(kMostDistinct, 256 + input.count * sizeof(Lane) / 4)) {
      base_ = input.known_extent ? static_cast<Lane>(input.known_extent->low) : 0;
      direct_ = true;
      make_room(range + 1, std::min<std::size_t>(range + 1, most));
    } else {
      grow(std::clamp<std::size_t>(std::bit_ceil(input.count), 64, 4096));
    }
  }

  bool intern(const Numbers& input, Code* codes) {
    for (std::size_t done = 0;;) {
      done = direct_ ? intern_until_full<true>(input, done, codes)
                     : intern_until_full<false>(input, done, codes);
      if (done == input.count) {
        return true;
      }
      if (collisions_ > most_collisions_) {
        change_hash();
      } else if (room_ < most_) {
        grow(4 * slots_.view<Code>().size());
      } else {
        return false;
      }
    }
  }

  OwnedLanes release() {
    entries_.buffer.resize(count_ * sizeof(Lane));
    return std::move(entries_);
  }

 private:
  static std::size_t hash(std::uint64_t lane, std::uint64_t factor, unsigned shift) {
    return ((lane ^ (lane >> 29)) * factor) >> shift;
  }

  // To one that no input can foresee. The codes are the same whatever the hash.
  void change_hash() {
    std::random_device device;
    factor_ = std::uniform_int_distribution<std::uint64_t>()(device) | 1;
    collisions_ = 0;
    grow(slots_.view<Code>().size());
  }

  void make_room(std::size_t slots, std::size_t entries) {
    slots_.reset();
    room_ = entries;
    entries_.buffer.resize(entries * sizeof(Lane));
    std::fill_n(slots_.renew<Code>(slots), slots, kNone);
  }

  // A table that is mostly empty keeps the probe's branch predictable.
  void grow(std::size_t slots) {
    slots = std::min(slots, 2 * std::bit_ceil(most_));
    const bool last = slots == 2 * std::bit_ceil(most_);
    make_room(slots, last ? most_ : std::min(most_, slots / 8));
    shift_ = 64 - static_cast<unsigned>(std::countr_zero(slots));
    Code* table = slots_.data<Code>();
    for (std::size_t code = 0; code < count_; ++code) {
      std::size_t slot = hash(entries_.buffer.template data<Lane>()[code], factor_, shift_);
      while (table[slot] != kNone) {
        slot = (slot + 1) & (slots - 1);
      }
      table[slot] = static_cast<Code>(code);
    }
  }

  template <bool kDirect>
  std::size_t intern_until_full(const Numbers& input, std::size_t next, Code* codes) {
    const void* values = input.values;
    Lane* entries = entries_.buffer.template data<Lane>();
    Code* table = slots_.data<Code>();
    const std::size_t mask = slots_.view<Code>().size() - 1;
    const Lane base = base_;
    const std::uint64_t factor = factor_;
    const unsigned shift = shift_;
    std::size_t count = count_;
    for (const std::size_t end = input.count; next < end; ++next) {
      const auto lane = load<Lane>(advance(values, next, sizeof(Lane)));
      std::size_t slot = kDirect ? static_cast<Lane>(lane - base) : hash(lane, factor, shift);
      while (!kDirect && table[slot] != kNone && entries[table[slot]] != lane) {
        slot = (slot + 1) & mask;
        if (++collisions_ > most_collisions_) {
          count_ = count;
          return next;
        }
      }
      if (table[slot] == kNone) {
        if (count == room_) {
          break;
        }
        entries[count] = lane;
        table[slot] = static_cast<Code>(count++);
      }
      codes[next] = table[slot];
    }
    count_ = count;
    return next;
  }

  std::size_t most_;
  std::size_t most_collisions_;
  std::size_t collisions_ = 0;  // with this factor
  std::uint64_t factor_ = 0x9E37'79B9'7F4A'7C15;
  bool direct_ = false;
  Lane base_ = 0;
  unsigned shift_ = 0;
  std::size_t count_ = 0;
  std::size_t room_ = 0;  // for entries, before the table must grow
  Buffer slots_;
  OwnedLanes entries_;
};

// A radix sort, by the bytes of `key - base` from bit `shift` up.
template <class Lane>
void sort_by_bytes(const void* keys, std::uint64_t base, unsigned shift, OwnedLanes& codes) {
  constexpr std::size_t kPasses = std::min<std::size_t>(sizeof(Lane), kSortedBits / 8);
  const auto byte_of = [=](Code code, std::size_t pass) {
    const auto key = load<Lane>(advance(keys, code, sizeof(Lane)));
    return static_cast<std::uint8_t>(static_cast<Lane>(key - base) >> shift >> 8 * pass);
  };
  std::array<std::array<std::uint32_t, 256>, kPasses> counts{};
  for (const Code code : codes.buffer.view<Code>()) {
#pragma GCC unroll 5
    for (std::size_t pass = 0; pass < kPasses; ++pass) {
      ++counts[pass][byte_of(code, pass)];
    }
  }
  OwnedLanes sorted(kCode, codes.count(), codes.buffer.reservation());
  for (std::size_t pass = 0; pass < kPasses; ++pass) {
    auto& starts = counts[pass];
    if (starts[byte_of(*codes.buffer.data<Code>(), pass)] == codes.count()) {
      continue;
    }
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0U);
    Code* out = sorted.buffer.data<Code>();
    for (const Code code : codes.buffer.view<Code>()) {
      out[starts[byte_of(code, pass)]++] = code;
    }
    codes.buffer.swap(sorted.buffer);
  }
}

}  // namespace

std::optional<Distinct> find_distinct(const Input& input, std::size_t most, Reservation* scratch) {
  return with_lane(input.type.width, [&]<class Lane>(Lane) -> std::optional<Distinct> {
    Interner<Lane> interner(input, most, scratch);
    OwnedLanes codes(kCode, input.count, scratch);
    if (!interner.intern(input, codes.buffer.data<Code>())) {
      return std::nullopt;
    }
    return Distinct{interner.release(), std::move(codes)};
  });
}

OwnedLanes codes_up_to(std::size_t count, Reservation* scratch) {
  OwnedLanes codes(kCode, count, scratch);
  map_kernels(sizeof(Code)).fill({0, 1}, count, codes.data());
  return codes;
}

void sort_by(const Numbers& keys, OwnedLanes& codes) {
  const Extent extent = extent_of(keys);
  const unsigned bits = bits_for(spread(extent, keys.type.width));
  with_lane(keys.type.width, [&]<class Lane>(Lane) {
    sort_by_bytes<Lane>(keys.values, extent.low, bits - std::min(bits, kSortedBits), codes);
  });
}

}  // namespace colstash::detail::numbers
