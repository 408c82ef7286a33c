#include "serde/encodings/strings/distinct.h"

#include <algorithm>
#include <array>
#include <bit>

#include "serde/encodings/strings/string_list.h"
#include "serde/encodings/strings/words.h"

namespace colstash::detail::strings {
namespace {

constexpr Code kEmpty = kMaxEntries;

std::uint64_t mix(std::uint64_t hash, std::uint64_t word) {
  return (std::rotl(hash, 26) ^ word) * 0x9E3779B97F4A7C15;
}

// For values of at most kWords words, whose lengths then cost no branch.
template <std::size_t kWords>
struct ShortKeys {
  struct Key {
    std::array<std::uint64_t, kWords> words;
    std::uint64_t size;

    bool operator==(const Key& other) const {
      std::uint64_t difference = size ^ other.size;
#pragma GCC unroll 4
      for (std::size_t word = 0; word < kWords; ++word) {
        difference |= words[word] ^ other.words[word];
      }
      return difference == 0;
    }
  };

  static Key key(std::string_view value) {
    Key key;
    key.size = value.size();
#pragma GCC unroll 4
    for (std::size_t word = 0; word < kWords; ++word) {
      key.words[word] = masked_word(value.data(), value.size(), word);
    }
    return key;
  }
  static std::uint64_t hash(std::string_view value) {
    std::uint64_t hash = value.size();
#pragma GCC unroll 4
    for (std::size_t word = 0; word < kWords; ++word) {
      hash = mix(hash, masked_word(value.data(), value.size(), word));
    }
    return hash;
  }
  static bool equal(std::string_view value, std::string_view other) {
    std::uint64_t difference = value.size() ^ other.size();
#pragma GCC unroll 4
    for (std::size_t word = 0; word < kWords; ++word) {
      difference |= masked_word(value.data(), value.size(), word) ^
                    masked_word(other.data(), value.size(), word);
    }
    return difference == 0;
  }
};

struct LongKeys {
  using Tail = ShortKeys<kMaskedBytes / kWord>;
  struct Key {
    std::string_view value;

    bool operator==(const Key& other) const { return equal(value, other.value); }
  };

  static Key key(std::string_view value) { return {value}; }
  static std::uint64_t hash(std::string_view value) {
    std::uint64_t hash = 0;
    for (; value.size() > kMaskedBytes; value.remove_prefix(kMaskedBytes)) {
      hash = mix(hash, Tail::hash({value.data(), kMaskedBytes}));
    }
    return mix(hash, Tail::hash(value));
  }
  static bool equal(std::string_view value, std::string_view other) {
    return value.size() <= kMaskedBytes ? Tail::equal(value, other) : value == other;
  }
};

// Open addressing with linear probing. Slots hold codes.
template <class Keys>
class CodeTable {
 public:
  CodeTable(const Strings& strings, Buffer& firsts)
      : strings_(strings), firsts_(firsts), slots_(firsts.reservation()) {}

  bool assign(Code* codes) {
    // Most columns have few entries, whose keys are quicker to keep than to fetch from the text.
    std::array<Key, kFirstSlots / 8> keys;
    const auto keep = [&keys](std::size_t code, const Key& key) { keys[code] = key; };
    const auto is_kept = [&keys](std::string_view, const Key& key, Code code,
                                 const std::uint32_t*) { return key == keys[code]; };
    const auto is_first = [strings = strings_](std::string_view value, const Key&, Code code,
                                               const std::uint32_t* firsts) {
      return Keys::equal(value, strings[firsts[code]]);
    };
    bool going = fill(std::min(grow(), keys.size()), codes, is_kept, keep);
    while (going && next_ < strings_.count) {
      going = fill(grow(), codes, is_first, [](std::size_t, const Key&) {});
    }
    return going;
  }

 private:
  using Key = typename Keys::Key;

  // Gives values their codes for as long as each is in the first slot that it tries, and returns
  // where it stopped. By itself, this loop keeps all that it needs in registers.
  template <class IsEntry>
  [[gnu::noinline]] static std::size_t code_known(const Strings strings, std::size_t next,
                                                  const Code* slots, int shift,
                                                  const std::uint32_t* firsts, Code* codes,
                                                  IsEntry is_entry) {
    for (; next < strings.count; ++next) {
      const std::string_view value = strings[next];
      const Code code = slots[Keys::hash(value) >> shift];
      if (code == kEmpty || !is_entry(value, Keys::key(value), code, firsts)) {
        break;
      }
      codes[next] = code;
    }
    return next;
  }

  // Gives values their codes until there are `room` entries. Returns false to give up.
  template <class IsEntry, class OnEntry>
  bool fill(std::size_t room, Code* codes, IsEntry is_entry, OnEntry on_entry) {
    const Strings strings = strings_;
    Code* slots = slots_.data<Code>();
    const std::size_t mask = slots_.size() / sizeof(Code) - 1;
    const int shift = std::countl_zero(mask);
    std::size_t entries = firsts_.size() / sizeof(std::uint32_t);
    firsts_.resize(room * sizeof(std::uint32_t));
    auto* firsts = firsts_.data<std::uint32_t>();
    std::size_t i = next_;
    for (; i < strings.count && entries < room; ++i) {
      i = code_known(strings, i, slots, shift, firsts, codes, is_entry);
      if (i == strings.count) {
        break;
      }
      const std::string_view value = strings[i];
      const Key key = Keys::key(value);
      std::size_t slot = Keys::hash(value) >> shift;
      while (slots[slot] != kEmpty && !is_entry(value, key, slots[slot], firsts)) [[unlikely]] {
        slot = (slot + 1) & mask;
        if (--probes_left_ == 0) {
          return false;
        }
      }
      if (slots[slot] == kEmpty) [[unlikely]] {
        on_entry(entries, key);
        slots[slot] = static_cast<Code>(entries);
        firsts[entries++] = static_cast<std::uint32_t>(i);
      }
      codes[i] = slots[slot];
    }
    next_ = i;
    firsts_.resize(entries * sizeof(std::uint32_t));
    return entries <= kMaxEntries;
  }

  static constexpr std::size_t kProbesPerValue = 16;
  static constexpr std::size_t kFirstSlots = 4096;
  static constexpr std::size_t kMostSlots = 2 * (kMaxEntries + 1);

  // Returns how many entries the larger table takes. Each collision is a mispredicted branch, so
  // a table is kept sparse until it is as large as it will get.
  std::size_t grow() {
    const std::size_t largest = std::min(std::bit_ceil(2 * strings_.count), kMostSlots);
    const std::size_t size =
        std::min(largest, std::max(kFirstSlots, 8 * slots_.size() / sizeof(Code)));
    slots_.reset();
    Code* slots = slots_.extend<Code>(size);
    std::fill_n(slots, size, kEmpty);
    const int shift = std::countl_zero(size - 1);
    Code code = 0;
    for (const std::uint32_t first : firsts_.view<std::uint32_t>()) {
      std::size_t slot = Keys::hash(strings_[first]) >> shift;
      while (slots[slot] != kEmpty) {
        slot = (slot + 1) & (size - 1);
      }
      slots[slot] = code++;
    }
    return size == largest ? std::min(strings_.count, size / 2) : size / 8;
  }

  const Strings& strings_;
  Buffer& firsts_;
  Buffer slots_;
  std::size_t next_ = 0;
  std::size_t probes_left_ = kProbesPerValue * strings_.count;
};

}  // namespace

bool Distinct::find(const Strings& strings) {
  firsts_.clear();
  Code* codes = codes_.renew<Code>(strings.count);
  const std::size_t longest = length_range(strings).longest;
  if (longest <= kWord) {
    return CodeTable<ShortKeys<1>>(strings, firsts_).assign(codes);
  }
  if (longest <= 2 * kWord) {
    return CodeTable<ShortKeys<2>>(strings, firsts_).assign(codes);
  }
  if (longest <= 4 * kWord) {
    return CodeTable<ShortKeys<4>>(strings, firsts_).assign(codes);
  }
  return CodeTable<LongKeys>(strings, firsts_).assign(codes);
}

}  // namespace colstash::detail::strings
