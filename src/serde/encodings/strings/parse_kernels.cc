// Parses a template's strings into numbers.
#include <algorithm>
#include <array>
#include <bit>

#include "serde/encodings/simd_targets.h"
#include "serde/encodings/strings/digit_kernels.h"
#include "serde/encodings/strings/encoding.h"
#include "serde/encodings/strings/field_scanner.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "serde/encodings/strings/parse_kernels.cc"
#include <hwy/foreach_target.h>

#include "serde/encodings/strings/digit_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace colstash::detail::strings::HWY_NAMESPACE {
namespace {

constexpr std::uint64_t kZeroDigits = 0x3030303030303030;

// For each string, eight bytes that each hold a digit's value.
using Groups = std::array<std::uint32_t, 2 * kDigitBatch>;

// Kept scalar: a compiler's emulated gather would crowd the vector units, which have the real work.
HWY_INLINE std::uint64_t word_at(const char* text, std::size_t offset) {
  return opaque(load<std::uint64_t>(text + offset));
}

template <class Digits>
HWY_INLINE Vector from_four_digits(Vector bytes, Vector& misfits) {
  constexpr std::uint32_t kBase = Digits::kBase;
  const Vector digits = Digits::values_of(bytes, misfits);
  const Vector pairs = hn::ShiftRight<8>(digits * all(kBase << 8 | 1)) & all(0x00FF00FF);
  return hn::ShiftRight<16>(pairs * all(kBase * kBase << 16 | 1));
}

template <class Digits>
HWY_INLINE Vector from_group(const std::uint32_t* digits, Vector& misfits) {
  constexpr auto kHalf = static_cast<std::uint32_t>(power(Digits::kBase, kGroupDigits / 2));
  Vector first;
  Vector second;
  hn::LoadInterleaved2(kTag, digits, first, second);
  return from_four_digits<Digits>(first, misfits) * all(kHalf) +
         from_four_digits<Digits>(second, misfits);
}

template <class Digits>
void join_groups(const Batch<std::uint32_t>& highs, const Batch<std::uint32_t>& lows,
                 std::size_t count, std::byte* out) {
  constexpr std::uint64_t kLimit = power(Digits::kBase, kGroupDigits);
  auto* numbers = reinterpret_cast<std::uint64_t*>(out);
  for (std::size_t i = 0; i < count; ++i) {
    numbers[i] = highs[i] * kLimit + lows[i];
  }
}

// Walks a batch of strings through a pattern, one part of the pattern at a time.
class BatchParser {
 public:
  BatchParser(const Strings& strings, std::size_t begin, std::size_t count, std::uint32_t* misfits)
      : text_(strings.bytes),
        ends_(strings.offsets + begin + 1),
        beyond_(static_cast<std::uint32_t>(text_size(strings) + 1)),
        count_(count),
        padded_(whole_vectors(count)),
        misfits_(misfits) {
    std::copy_n(strings.offsets + begin, count, cursors_.begin());
    std::fill(cursors_.begin() + count, cursors_.begin() + padded_, 0);
    std::fill_n(misfits, padded_, 0);
  }

  void expect_word(std::uint64_t word, std::size_t size) {
    const std::uint64_t mask = word_mask(size);
    std::uint64_t differences = 0;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < count_; ++i) {
      differences |= word_at(text_, cursors_[i]) ^ word;
    }
    for (std::size_t i = 0; (differences & mask) != 0 && i < count_; ++i) {
      misfits_[i] |= ((word_at(text_, cursors_[i]) ^ word) & mask) != 0 ? 1 : 0;
    }
    const Vector beyond = all(beyond_);
    for (std::size_t i = 0, padded = padded_; i < padded; i += kLanes) {
      advance(i, all(static_cast<std::uint32_t>(size)), beyond);
    }
  }

  // These three set how many digits the next number has.
  void expect_digits(std::uint32_t digits) { std::fill_n(lengths_.begin(), padded_, digits); }
  void expect_digits_until_last(std::uint32_t bytes) {
    const std::uint32_t* ends = ends_;
    for (std::size_t i = 0, padded = padded_; i < padded; i += kLanes) {
      hn::StoreU(hn::LoadU(kTag, ends + i) - hn::LoadU(kTag, &cursors_[i]) - all(bytes), kTag,
                 &lengths_[i]);
    }
  }
  template <class Digits>
  void expect_run_but_last(std::uint32_t digits) {
    for (std::size_t i = 0; i < padded_; ++i) {
      const std::uint32_t left = i < count_ ? ends_[i] - cursors_[i] : 0;
      lengths_[i] =
          std::min(run_length<Digits>(cursors_[i], digits + 2 * kGroupDigits), left) - digits;
    }
  }

  template <class Digits, bool kWide>
  void read_number(const PatternField& field, std::byte* out) {
    Batch<std::uint32_t> highs;
    Batch<std::uint32_t> lows;
    Groups high_digits;
    Groups low_digits;
    if constexpr (kWide) {
      take_group(kGroupDigits, high_digits);
    }
    take_group(0, low_digits);
    auto* low_out = kWide ? lows.data() : reinterpret_cast<std::uint32_t*>(out);
    const Vector width = all(field.width);
    std::uint32_t* const all_misfits = misfits_;
    for (std::size_t i = 0, padded = padded_; i < padded; i += kLanes) {
      const Vector length = hn::LoadU(kTag, &lengths_[i]);
      Vector misfits = hn::LoadU(kTag, all_misfits + i);
      Vector high = hn::Zero(kTag);
      if constexpr (kWide) {
        const auto two_groups = length > all(kGroupDigits);
        Vector high_misfits = hn::Zero(kTag);
        high =
            hn::IfThenElseZero(two_groups, from_group<Digits>(&high_digits[2 * i], high_misfits));
        misfits = misfits | hn::IfThenElseZero(two_groups, high_misfits);
        hn::StoreU(high, kTag, &highs[i]);
      }
      const Vector low = from_group<Digits>(&low_digits[2 * i], misfits);
      hn::StoreU(low, kTag, low_out + i);
      // This also catches too few digits, too many, and zeros that are not padding.
      misfits = misfits | (printed_length<kWide, Digits>(high, low, width) ^ length);
      hn::StoreU(misfits, kTag, all_misfits + i);
    }
    if constexpr (kWide) {
      join_groups<Digits>(highs, lows, count_, out);
    }
  }

  void read_other(const PatternField& field, std::byte* out) {
    const Cursors cursors{text_, cursors_.data(), ends_, misfits_, count_};
    (field.notation == Notation::word ? scan_word : scan_fraction)(cursors, field, out);
  }

  void expect_end() {
    for (std::size_t i = 0, count = count_; i < count; ++i) {
      misfits_[i] |= cursors_[i] ^ ends_[i];
    }
  }

  void expect_tail(std::uint32_t* tails) {
    for (std::size_t i = 0, count = count_; i < count; ++i) {
      misfits_[i] |= cursors_[i] > ends_[i] ? 1 : 0;
      tails[i] = cursors_[i];
    }
  }

  bool all_fit() const {
    std::uint32_t any = 0;
    for (std::size_t i = 0; i < count_; ++i) {
      any |= misfits_[i];
    }
    return any == 0;
  }

 private:
  // A string that is too short runs on into the next, but never far into the padding. It is then
  // left with a negative count of digits for the last number.
  HWY_INLINE void advance(std::size_t i, Vector bytes, Vector beyond) {
    hn::StoreU(hn::Min(hn::LoadU(kTag, &cursors_[i]) + bytes, beyond), kTag, &cursors_[i]);
  }

  // Stops soon after `enough`.
  template <class Digits>
  HWY_INLINE std::uint32_t run_length(std::uint32_t cursor, std::uint32_t enough) const {
    for (std::uint32_t length = 0;; length += kGroupDigits) {
      const std::uint64_t others =
          Digits::others_in(load<std::uint64_t>(text_ + cursor + length) ^ kZeroDigits);
      if (others != 0 || length > enough || cursor + length > beyond_) {
        return length + static_cast<std::uint32_t>(std::countr_zero(others)) / 8;
      }
    }
  }

  // Takes up to a group of each number's digits, leaving its last `spared`, and moves them to the
  // end of the group. Where there are none to take, the group is left as rubbish.
  void take_group(std::uint32_t spared, Groups& groups) {
    Batch<std::uint32_t> starts;
    Batch<std::uint32_t> shifts;
    const std::size_t padded = padded_;
    const Vector beyond = all(beyond_);
    for (std::size_t i = 0; i < padded; i += kLanes) {
      const Vector length = hn::Max(hn::LoadU(kTag, &lengths_[i]), all(spared)) - all(spared);
      const Vector taken = hn::Min(length, all(kGroupDigits));
      hn::StoreU(hn::LoadU(kTag, &cursors_[i]), kTag, &starts[i]);
      hn::StoreU(hn::ShiftLeft<3>(all(kGroupDigits) - taken), kTag, &shifts[i]);
      advance(i, taken, beyond);
    }
    const char* text = text_;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < padded; ++i) {
      store(&groups[2 * i], (word_at(text, starts[i]) ^ kZeroDigits) << shifts[i] % 64);
    }
  }

  const char* text_;
  const std::uint32_t* ends_;
  std::uint32_t beyond_;
  std::size_t count_;
  std::size_t padded_;
  std::uint32_t* misfits_;
  Batch<std::uint32_t> cursors_;
  Batch<std::uint32_t> lengths_;
};

// The same walk for strings of one length whose numbers all lie where the first one's do, as with
// padded numbers or those in order. It does half the work, but knows no fractions, words or tails,
// and tells only whether all fit.
class EvenParser {
 public:
  EvenParser(const Strings& strings, std::size_t begin, std::size_t count)
      : first_(strings[begin]), count_(count) {
    const std::uint32_t* offsets = strings.offsets + begin;
    const auto stride = static_cast<std::uint32_t>(first_.size());
    std::uint32_t differences = 0;
    for (std::size_t i = 0; i < count; ++i) {
      differences |= (offsets[i + 1] - offsets[i]) ^ stride;
    }
    fits_ = differences == 0;
  }

  void expect_word(std::uint64_t word, std::size_t size) {
    std::uint64_t differences = 0;
    for_each_word(size, [&](std::size_t, std::uint64_t found) { differences |= found ^ word; });
    fits_ = fits_ && (differences & word_mask(size)) == 0;
  }

  void expect_digits(std::uint32_t digits) { digits_ = digits; }
  void expect_digits_until_last(std::uint32_t bytes) { digits_ = first_.size() - at_ - bytes; }
  template <class Digits>
  void expect_run_but_last(std::uint32_t digits) {
    const auto is_digit = [](char byte) {
      return Digits::others_in(static_cast<std::uint8_t>(byte ^ '0')) == 0;
    };
    std::size_t end = at_;
    while (end < first_.size() && is_digit(first_[end])) {
      ++end;
    }
    digits_ = end - at_ - digits;
  }

  template <class Digits, bool kWide>
  void read_number(const PatternField& field, std::byte* out) {
    fits_ = fits_ && digits_ >= field.width && digits_ <= field.most_digits();
    const bool padded = digits_ == field.width;
    if constexpr (kWide) {
      Batch<std::uint32_t> highs{};
      Batch<std::uint32_t> lows{};
      if (digits_ > kGroupDigits) {
        read_group<Digits>(digits_ - kGroupDigits, padded, highs.data());
        read_group<Digits>(kGroupDigits, true, lows.data());
      } else {
        read_group<Digits>(digits_, padded, lows.data());
      }
      join_groups<Digits>(highs, lows, count_, out);
    } else {
      read_group<Digits>(digits_, padded, reinterpret_cast<std::uint32_t*>(out));
    }
  }

  void read_other(const PatternField& /*field*/, std::byte* /*out*/) { fits_ = false; }
  void expect_end() { fits_ = fits_ && at_ == first_.size(); }
  void expect_tail(std::uint32_t* /*tails*/) { fits_ = false; }

  bool all_fit() const { return fits_; }

 private:
  // Moves on by `size` bytes, having visited the word that begins with them in each string.
  template <class Visit>
  HWY_INLINE void for_each_word(std::size_t size, Visit visit) {
    const std::size_t stride = first_.size();
    fits_ = fits_ && at_ + size <= stride;
    if (!fits_) {
      return;
    }
    const char* text = first_.data() + at_;
#pragma GCC unroll 8
    for (std::size_t i = 0, count = count_; i < count; ++i) {
      visit(i, word_at(text, i * stride));
    }
    at_ += size;
  }

  template <class Digits>
  void read_group(std::size_t digits, bool may_begin_with_zero, std::uint32_t* out) {
    Groups groups;
    const std::size_t shift = 8 * (kGroupDigits - digits);
    for_each_word(digits, [&](std::size_t i, std::uint64_t found) {
      store(&groups[2 * i], (found ^ kZeroDigits) << shift);
    });
    if (!fits_) {
      return;
    }
    const std::size_t padded = whole_vectors(count_);
    for (std::size_t i = count_; i < padded; ++i) {
      store(&groups[2 * i], load<std::uint64_t>(groups.data()));
    }
    Vector misfits = hn::Zero(kTag);
    Vector least = all(~0U);
    for (std::size_t i = 0; i < padded; i += kLanes) {
      const Vector group = from_group<Digits>(&groups[2 * i], misfits);
      least = hn::Min(least, group);
      hn::StoreU(group, kTag, out + i);
    }
    const bool leading_zero =
        !hn::AllTrue(kTag, Digits::count_in(least) == all(static_cast<std::uint32_t>(digits))) ||
        !hn::AllFalse(kTag, least == hn::Zero(kTag));
    fits_ = hn::AllTrue(kTag, misfits == hn::Zero(kTag)) && (may_begin_with_zero || !leading_zero);
  }

  std::string_view first_;
  std::size_t count_;
  std::size_t at_ = 0;
  std::size_t digits_ = 0;
  bool fits_;
};

template <class Parser>
void expect(Parser& parser, std::string_view text) {
  for (std::size_t at = 0; at < text.size(); at += kWord) {
    std::array<char, kWord> word{};
    const std::size_t size = text.copy(word.data(), kWord, at);
    parser.expect_word(load<std::uint64_t>(word.data()), size);
  }
}

// The exact fields after the one at `index` that go on with its run of digits.
std::span<const PatternField> rest_of_run(std::span<const PatternField> fields, std::size_t index) {
  const std::span<const PatternField> later = fields.subspan(index + 1);
  return {later.begin(), std::ranges::find_if(later, [&](const PatternField& field) {
            return !field.exact || !field.before.empty() ||
                   field.notation != fields[index].notation;
          })};
}

// Returns whether it takes the field to end where the suffix must begin.
template <class Digits, class Parser>
bool read_digits(Parser& parser, const Pattern& pattern, std::size_t index, std::byte* out) {
  const PatternField& field = pattern.fields[index];
  const std::span<const PatternField> rest = rest_of_run(pattern.fields, index);
  std::uint32_t spared = 0;
  for (const PatternField& later : rest) {
    spared += later.width;
  }
  const bool reaches_end =
      !field.exact && index + 1 + rest.size() == pattern.fields.size() && !pattern.has_tail;
  if (field.exact) {
    parser.expect_digits(field.width);
  } else if (reaches_end) {
    parser.expect_digits_until_last(spared + static_cast<std::uint32_t>(pattern.suffix.size()));
  } else {
    parser.template expect_run_but_last<Digits>(spared);
  }
  if (field.wide) {
    parser.template read_number<Digits, true>(field, out);
  } else {
    parser.template read_number<Digits, false>(field, out);
  }
  return reaches_end;
}

template <class Parser>
bool walk(Parser& parser, const Pattern& pattern, const ParsedBatch& out) {
  bool reaches_end = false;
  for (std::size_t index = 0; index < pattern.fields.size(); ++index) {
    const PatternField& field = pattern.fields[index];
    std::byte* numbers = out.fields[index];
    expect(parser, field.before);
    if (field.notation == Notation::decimal) {
      reaches_end |= read_digits<Decimal>(parser, pattern, index, numbers);
    } else if (field.notation == Notation::lower_hex) {
      reaches_end |= read_digits<Hex<'a'>>(parser, pattern, index, numbers);
    } else if (field.notation == Notation::upper_hex) {
      reaches_end |= read_digits<Hex<'A'>>(parser, pattern, index, numbers);
    } else {
      parser.read_other(field, numbers);
    }
  }
  expect(parser, pattern.suffix);
  if (pattern.has_tail) {
    parser.expect_tail(out.tails);
  } else if (!reaches_end) {
    parser.expect_end();
  }
  return parser.all_fit();
}

bool parse_fields_kernel(const Pattern& pattern, const Strings& strings, std::size_t begin,
                         std::size_t count, const ParsedBatch& out) {
  if (EvenParser even(strings, begin, count); even.all_fit() && walk(even, pattern, out)) {
    return true;
  }
  BatchParser parser(strings, begin, count, out.misfits);
  return walk(parser, pattern, out);
}

}  // namespace
}  // namespace colstash::detail::strings::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace colstash::detail::strings {

HWY_EXPORT(parse_fields_kernel);

bool parse_fields(const Pattern& pattern, const Strings& strings, std::size_t begin,
                  std::size_t count, const ParsedBatch& out) {
  return HWY_DYNAMIC_DISPATCH(parse_fields_kernel)(pattern, strings, begin, count, out);
}

}  // namespace colstash::detail::strings
#endif
