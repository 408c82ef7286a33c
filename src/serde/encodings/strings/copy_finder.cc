#include "serde/encodings/strings/copy_finder.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "serde/encodings/simd_targets.h"
#include "serde/encodings/strings/words.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "serde/encodings/strings/copy_finder.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "serde/encodings/strings/byte_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace colstash::detail::strings::HWY_NAMESPACE {
namespace {

// A repeat is judged in one block of text, which begins this far before the place that found it.
constexpr std::size_t kBehind = 8;
// A better repeat is looked for this much further on.
constexpr std::size_t kAhead = 1;
// No block then begins before the text.
constexpr std::uint32_t kFirstPlace = kBehind + kAhead;
constexpr std::uint32_t kPlaceMask = kLongestLzPiece - 1;

// A short key finds the nearest repeat, and a long key one that is likely to go further.
struct ShortKey {
  std::uint64_t factor;  // Its low zeros leave out the bytes past the key.

  explicit ShortKey(std::size_t size) : factor(0x9E3779B97F4A7C15 << 8 * (kWord - size)) {}
  HWY_INLINE std::uint64_t hash(const char* text) const {
    return load<std::uint64_t>(text) * factor;
  }
};

struct LongKey {
  static constexpr std::size_t kSize = 2 * kWord;

  HWY_INLINE static std::uint64_t hash(const char* text) {
    return load<std::uint64_t>(text) * 0x9E3779B97F4A7C15 +
           load<std::uint64_t>(text + kWord) * 0xBF58476D1CE4E5B9;
  }
};

// Remembers the latest place of each key. More bits of its hash are kept above the place, so new
// text is mostly known for new without looking back.
template <class Key>
class Places {
 public:
  Places(Key key, int bits, Buffer& storage)
      : key_(key),
        slots_(storage.extend<std::uint32_t>(std::size_t{1} << bits)),
        shift_(64 - bits) {
    std::fill_n(slots_, std::size_t{1} << bits, kFirstPlace);
  }

  // Returns the place that this replaces, which is above kPlaceMask if its hash was another.
  HWY_INLINE std::uint32_t note(const char* text, std::size_t place) const {
    const std::uint64_t hash = key_.hash(text + place);
    const std::uint32_t tag = static_cast<std::uint32_t>(hash >> 16) & ~kPlaceMask;
    return std::exchange(slots_[hash >> shift_], tag | static_cast<std::uint32_t>(place)) ^ tag;
  }

 private:
  Key key_;
  std::uint32_t* slots_;
  int shift_;
};

// Some bytes of a block that repeat earlier text. It is one word, so the best is found without a
// branch.
class Repeat {
 public:
  Repeat(std::size_t begin, std::size_t end, std::size_t distance, std::size_t distance_bits)
      : word_((kNoGain + kBitsPerByte * (end - begin) - distance_bits) << 48 |
              (kPlaceMask ^ distance) << 16 | end << 8 | begin) {}

  std::size_t begin() const { return word_ & 0xFF; }
  std::size_t end() const { return word_ >> 8 & 0xFF; }
  std::size_t distance() const { return ~word_ >> 16 & kPlaceMask; }
  bool saves(std::size_t bits) const { return word_ >> 48 >= kNoGain + bits; }
  void improve(Repeat other) { word_ = opaque(std::max(word_, other.word_)); }

 private:
  // What a literal is taken to cost.
  static constexpr std::size_t kBitsPerByte = 5;
  static constexpr std::size_t kNoGain = 32;

  std::uint64_t word_;
};

HWY_INLINE std::uint64_t differences(const char* block, std::size_t distance) {
  return ~block_bits([=](std::size_t at) HWY_ATTR {
    return hn::Eq(load_bytes(block + at), load_bytes(block + at - distance));
  });
}

class Finder {
 public:
  Finder(std::string_view piece, Places<ShortKey> short_keys, Places<LongKey> long_keys,
         Buffer& copies)
      : text_(piece.data()),
        size_(piece.size()),
        short_(short_keys),
        long_(long_keys),
        copies_(copies) {}

  HWY_INLINE void run() {
    const std::size_t limit = size_ - std::min(size_, LongKey::kSize + kAhead);
    for (std::size_t at = kFirstPlace + 1; at < limit;) {
      const std::size_t nearest = short_.note(text_, at);
      if (nearest > kPlaceMask) {
        // Noise is passed over ever more quickly, with a close look now and then.
        at += 1 + (at - done_) / 128 % 32;
        continue;
      }
      const Repeat repeat = best_repeat(at, at - nearest);
      if (repeat.saves(least_gain())) {
        take(repeat, at - kBehind);
        if (done_ < limit && done_ > at + kAhead + 2) {
          note_some_within(at + kAhead);
        }
      }
      at = std::max(done_, at + kAhead + 1);
    }
    if (done_ != size_) {
      add(size_ - done_, 0, distance_);
    }
  }

 private:
  // The bits that a copy must save, for its lengths and its time. Where most copies are long, a
  // short one is a rare length, and often cuts into a long one.
  std::size_t least_gain() const {
    constexpr std::size_t kLongCopy = 24;
    return repeated_ > copies_.size() * (kLongCopy / sizeof(Copy)) ? 22 : 12;
  }

  HWY_INLINE Repeat best_repeat(std::size_t at, std::size_t nearest) const {
    const std::size_t start = at - kBehind;
    // No repeat may cover the block's first or last byte, or what is done, or pass the end.
    const std::uint64_t stops = std::uint64_t{1} << (std::max(done_, start + 1) - start - 1) |
                                std::uint64_t{1} << std::min(size_ - start, kBlock - 1);
    const auto around = [&](std::size_t middle, std::size_t distance, std::size_t bits) HWY_ATTR {
      const std::uint64_t ends = differences(text_ + start, distance) | stops;
      const std::uint64_t before = ends & ((std::uint64_t{1} << middle) - 1);
      return Repeat(static_cast<std::size_t>(64 - __builtin_clzll(before)),
                    static_cast<std::size_t>(__builtin_ctzll(ends ^ before)), distance, bits);
    };
    const auto bits_of = [](std::size_t distance) {
      return static_cast<std::size_t>(64 - __builtin_clzll(distance));
    };
    Repeat best = around(kBehind, nearest, bits_of(nearest));
    HWY_UNROLL(2)
    for (const std::size_t ahead : {std::size_t{0}, kAhead}) {
      if (const std::size_t place = long_.note(text_, at + ahead); place <= kPlaceMask) {
        best.improve(around(kBehind + ahead, at + ahead - place, bits_of(at + ahead - place)));
      }
    }
    // After a field that differs, the last repeat often goes on.
    best.improve(around(kBehind + 2, distance_, 0));
    return best;
  }

  // Noting every place in a copy would take far longer, and find little more.
  HWY_INLINE void note_some_within(std::size_t early) const {
    short_.note(text_, early);
    short_.note(text_, done_ - 2);
    short_.note(text_, done_ - 1);
    long_.note(text_, done_ - 2);
  }

  HWY_INLINE void take(Repeat repeat, std::size_t start) {
    const std::size_t distance = repeat.distance();
    std::size_t end = start + repeat.end();
    for (bool open = repeat.end() == kBlock - 1; open && end < size_;) {
      const std::uint64_t ends = differences(text_ + end, distance);
      end = std::min(end + static_cast<std::size_t>(std::countr_zero(ends)), size_);
      open = ends == 0;
    }
    const std::size_t begin = start + repeat.begin();
    add(begin - done_, end - begin, distance);
    repeated_ += end - begin;
    done_ = end;
  }

  HWY_INLINE void add(std::size_t literals, std::size_t length, std::size_t distance) {
    constexpr std::size_t kMost = 255;
    const auto push = [&](std::size_t some_literals, std::size_t some_length) {
      *copies_.extend<Copy>(1) = {static_cast<std::uint8_t>(some_literals),
                                  static_cast<std::uint8_t>(some_length),
                                  static_cast<std::uint32_t>(distance_)};
    };
    for (; literals > kMost; literals -= kMost) {
      push(kMost, 0);
    }
    distance_ = distance;
    for (; length > kMost; length -= kMost) {
      push(std::exchange(literals, 0), kMost);
    }
    push(literals, length);
  }

  const char* text_;
  std::size_t size_;
  Places<ShortKey> short_;
  Places<LongKey> long_;
  Buffer& copies_;
  std::size_t done_ = 0;      // The text that the copies so far make.
  std::size_t repeated_ = 0;  // How much of that is not literals.
  std::size_t distance_ = 1;  // That of the last copy.
};

void find_kernel(std::string_view piece, Buffer& copies) {
  // In a long piece, the distance of a shorter repeat would cost about what the repeat saves.
  constexpr std::size_t kShortPiece = std::size_t{128} << 10;
  const bool is_short = piece.size() <= kShortPiece;
  // A slot for about every 8 bytes, but few enough to stay in the cache beside the text.
  const int bits = std::min(static_cast<int>(std::bit_width(piece.size() / 8 + 2048)) - 1, 15);
  Buffer short_keys(copies.reservation());
  Buffer long_keys(copies.reservation());
  Finder(piece, {ShortKey(is_short ? 5 : 6), bits, short_keys}, {LongKey(), bits - 1, long_keys},
         copies)
      .run();
}

}  // namespace
}  // namespace colstash::detail::strings::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace colstash::detail::strings {

HWY_EXPORT(find_kernel);

Buffer find_copies(std::string_view piece, Reservation* scratch) {
  Buffer copies(scratch);
  copies.reserve(piece.size() / 2);
  HWY_DYNAMIC_DISPATCH(find_kernel)(piece, copies);
  return copies;
}

}  // namespace colstash::detail::strings
#endif
