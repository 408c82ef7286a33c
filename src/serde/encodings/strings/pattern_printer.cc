#include "serde/encodings/strings/pattern_printer.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "serde/encodings/numbers/map_kernels.h"
#include "serde/encodings/strings/digit_kernels.h"
#include "serde/encodings/strings/string_list.h"
#include "serde/encodings/strings/weave_kernels.h"
#include "serde/encodings/strings/words.h"

namespace colstash::detail::strings {
namespace {

// Enough for any number, and for most text.
constexpr std::size_t kBlock = 2 * kGroupDigits;
using Block = std::array<char, kBlock>;

// Each number has room for a block of digits and a length.
constexpr std::size_t kDigitWords = kBlock / sizeof(std::uint32_t);
constexpr std::size_t kWidestVector = 16;
// join_short() reads up to a block before the first digits.
constexpr std::size_t kLeadingWords = kWidestVector;

struct Column {
  std::string_view before;
  const char* first_end;  // Of the first number's digits.
  std::size_t stride;
  std::uint32_t* lengths;
  std::optional<std::uint32_t> length;  // As in Printed.
};

// Makes each fraction's digits a point and those that it keeps, and moves these to the end.
template <class Digits>
Printed trim_fractions(const PatternField& field, std::size_t count, char* digits,
                       std::uint32_t* lengths) {
  constexpr auto kZeros = static_cast<Digits>(~Digits{0} / 0xFF * '0');
  const std::uint32_t scale = field.scale;
  const std::uint32_t most_dropped = scale - field.width;
  const Digits point = Digits{'0' ^ '.'} << 8 * (sizeof(Digits) - 1 - scale);
  std::size_t size = 0;
  for (std::size_t i = 0; i < count; ++i, digits += sizeof(Digits)) {
    const Digits text = load<Digits>(digits) ^ point;
    const Digits others = text ^ kZeros;
    const auto last = static_cast<std::uint64_t>(others >> 8 * (sizeof(Digits) - kWord));
    const int zero_bits = last != 0 ? std::countl_zero(last)
                                    : 64 + std::countl_zero(static_cast<std::uint64_t>(others));
    const std::uint32_t dropped = std::min(static_cast<std::uint32_t>(zero_bits) / 8, most_dropped);
    store(digits, text << 8 * dropped);
    lengths[i] = dropped == scale ? 0 : scale + 1 - dropped;
    size += lengths[i];
  }
  return {size, sizeof(Digits)};
}

Printed print_words(const PatternField& field, const std::uint32_t* indices, std::size_t count,
                    char* out, std::uint32_t* lengths) {
  std::array<Block, PatternField::kMaxWords> blocks{};
  std::array<std::uint32_t, PatternField::kMaxWords> sizes{};
  for (std::size_t index = 0; index < field.words.size(); ++index) {
    const std::string& word = field.words[index];
    std::ranges::copy_backward(word, blocks[index].end());
    sizes[index] = static_cast<std::uint32_t>(word.size());
  }
  std::size_t size = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint32_t index = indices[i];
    store(out + i * kBlock, blocks[index]);
    size += lengths[i] = sizes[index];
  }
  const auto alike = static_cast<std::size_t>(std::ranges::count(sizes, sizes[0]));
  const bool even = sizes[0] > 0 && alike == field.words.size();
  return {size, kBlock, even ? std::optional(sizes[0]) : std::nullopt};
}

// The usual identifier, whose text stays in registers. `length_of(i)` counts a number's digits.
template <bool kHasSuffix, class LengthOf>
void join_each(const Column column, std::string_view suffix, std::size_t count, char* out,
               LengthOf length_of) {
  const auto before_block = load<Block>(column.before.data());
  const auto suffix_block = load<Block>(suffix.data());
  const std::size_t before = column.before.size();
  const std::size_t constant = before + suffix.size();
  const char* digits_end = column.first_end;
#pragma GCC unroll 4
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t length = length_of(i);
    store(out, before_block);
    std::memcpy(out + before, digits_end - length, kBlock);
    if constexpr (kHasSuffix) {
      store(out + before + length, suffix_block);
    }
    digits_end += column.stride;
    out += constant + length;
  }
}

// Strings that fit a block and end with their number take one store each, not two.
template <class LengthOf>
void join_short(const Column column, std::size_t count, char* out, LengthOf length_of) {
  using Lanes [[gnu::vector_size(kBlock)]] = char;
  Lanes digit_mask{};
  for (std::size_t lane = column.before.size(); lane < kBlock; ++lane) {
    digit_mask[lane] = static_cast<char>(0xff);
  }
  const Lanes before = load<Lanes>(column.before.data()) & ~digit_mask;
  const char* source = column.first_end - column.before.size();
#pragma GCC unroll 4
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t length = length_of(i);
    store(out, before | (load<Lanes>(source - length) & digit_mask));
    source += column.stride;
    out += column.before.size() + length;
  }
}

template <bool kHasSuffix>
void join_one(const Column column, std::string_view suffix, std::size_t count, char* text,
              std::size_t end, std::uint32_t* ends) {
  const std::size_t constant = column.before.size() + suffix.size();
  char* out = text + end;
  const auto join = [&](std::size_t longest, auto length_of) {
    if (!kHasSuffix && constant + longest <= kBlock) {
      join_short(column, count, out, length_of);
    } else {
      join_each<kHasSuffix>(column, suffix, count, out, length_of);
    }
  };
  if (column.length) {
    const std::size_t length = *column.length;
    write_even_ends(constant + length, count, end, ends);
    join(length, [length](std::size_t) { return length; });
    return;
  }
  const std::uint32_t* lengths = column.lengths;
  std::transform(lengths, lengths + count, ends, [constant](std::uint32_t length) {
    return static_cast<std::uint32_t>(length + constant);
  });
  numbers::map_kernels(sizeof(*ends)).accumulate(ends, count, end);
  join(column.stride, [lengths](std::size_t i) { return lengths[i]; });
}

// Copies kSize bytes from each end of the column's texts, which have at most twice as many.
template <std::size_t kSize>
void fill_column(const Column column, std::size_t length, std::size_t count, char* out,
                 std::size_t row_size) {
  const char* from = column.first_end - length;
  const auto copy = [=](std::size_t offset) {
    char* to = out + offset;
    const char* source = from + offset;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < count; ++i, to += row_size, source += column.stride) {
      std::memcpy(to, source, kSize);
    }
  };
  copy(0);
  if (length > kSize) {
    copy(length - kSize);
  }
}

// Where each field is as long in every row, the rows are one text with columns filled in.
void join_even(std::span<const Column> columns, std::string_view suffix, std::size_t count,
               char* text, std::size_t end, std::uint32_t* ends) {
  constexpr std::array kFillers{fill_column<1>, fill_column<2>, fill_column<4>, fill_column<8>,
                                fill_column<kBlock>};
  std::array<char, Pattern::kMaxText + Pattern::kMaxFields * kBlock + 1> row{};
  std::size_t size = 0;
  for (const Column& column : columns) {
    size += column.before.copy(&row[size], column.before.size()) + column.length.value_or(0);
  }
  size += suffix.copy(&row[size], suffix.size());
  write_even_ends(size, count, end, ends);
  char* out = text + end;
  // The rows so far are copied onto the next, which takes few and long moves.
  std::memcpy(out, row.data(), size);
  for (std::size_t done = 1; done < count; done *= 2) {
    std::memcpy(out + done * size, out, std::min(done, count - done) * size);
  }
  for (const Column& column : columns) {
    out += column.before.size();
    if (const std::uint32_t length = column.length.value_or(0); length > 0) {
      kFillers[static_cast<std::size_t>(std::bit_width(length)) - 1](column, length, count, out,
                                                                     size);
      out += length;
    }
  }
}

// `copy(to, constant text)` may write a block too much.
template <class Copy>
void join_uneven(std::span<const Column> columns, std::string_view suffix, std::size_t count,
                 char* text, std::size_t end, std::uint32_t* ends, Copy copy) {
  char* out = text + end;
  for (std::size_t i = 0; i < count; ++i) {
    for (const Column& column : columns) {
      const std::string_view before = column.before;
      const std::size_t length = column.lengths[i];
      const auto digits = load<Block>(column.first_end + i * column.stride - length);
      copy(out, before);
      store(out + before.size(), digits);
      out += before.size() + length;
    }
    copy(out, suffix);
    out += suffix.size();
    ends[i] = static_cast<std::uint32_t>(out - text);
  }
}

void join_any(std::span<const Column> columns, std::string_view suffix, std::size_t count,
              char* text, std::size_t end, std::uint32_t* ends) {
  const auto is_even = [&](const Column& column) { return column.length.has_value(); };
  const auto is_short = [](const Column& column) { return column.before.size() <= kBlock; };
  if (std::ranges::all_of(columns, is_even)) {
    join_even(columns, suffix, count, text, end, ends);
    return;
  }
  for (const Column& column : columns) {
    if (column.length) {
      std::fill_n(column.lengths, count, *column.length);
    }
  }
  if (std::ranges::all_of(columns, is_short) && suffix.size() <= kBlock) {
    join_uneven(columns, suffix, count, text, end, ends,
                [](char* to, std::string_view from) { store(to, load<Block>(from.data())); });
  } else {
    join_uneven(columns, suffix, count, text, end, ends, [](char* to, std::string_view from) {
      copy_blocks<kBlock>(to, from.data(), from.size());
    });
  }
}

void join_single(Column column, std::string_view suffix, std::size_t count, char* text,
                 std::size_t end, std::uint32_t* ends) {
  if (const std::size_t length = column.length.value_or(0); length > 0) {
    const EvenRows rows{column.before, length, suffix, column.first_end - length, column.stride};
    const std::size_t woven = weave_rows(rows, count, text + end);
    write_even_ends(rows.size(), woven, end, ends);
    column.first_end += woven * column.stride;
    count -= woven;
    end += woven * rows.size();
    ends += woven;
  }
  if (count == 0) {
    return;
  }
  if (column.before.size() > kBlock || suffix.size() > kBlock) {
    join_any({&column, 1}, suffix, count, text, end, ends);
  } else if (suffix.empty()) {
    join_one<false>(column, suffix, count, text, end, ends);
  } else {
    join_one<true>(column, suffix, count, text, end, ends);
  }
}

}  // namespace

PatternPrinter::PatternPrinter(const Pattern& pattern, std::size_t batch, Reservation* scratch)
    : pattern_(pattern),
      batch_((batch + kWidestVector - 1) / kWidestVector * kWidestVector),
      text_(scratch),
      fields_(scratch) {
  text_.reserve(pattern.text_size() + pattern.fields.size() * kGroupDigits);
  for (const PatternField& field : pattern.fields) {
    text_.append(field.before.data(), field.before.size());
    std::fill_n(text_.extend<char>(kGroupDigits), kGroupDigits, '0');
  }
  text_.append(pattern.suffix.data(), pattern.suffix.size());
  fields_.extend<std::uint32_t>(kLeadingWords + pattern.fields.size() * batch_ * (kDigitWords + 1));
}

std::uint32_t* PatternPrinter::digits(std::size_t field) {
  return fields_.data<std::uint32_t>() + kLeadingWords + field * batch_ * (kDigitWords + 1);
}

std::uint32_t* PatternPrinter::lengths(std::size_t field) {
  return digits(field) + batch_ * kDigitWords;
}

std::size_t PatternPrinter::convert(std::size_t field, const void* numbers, std::size_t count) {
  const PatternField& form = pattern_.fields[field];
  char* text = reinterpret_cast<char*>(digits(field));
  Printed& printed = printed_[field];
  printed = form.notation == Notation::word
                ? print_words(form, static_cast<const std::uint32_t*>(numbers), count, text,
                              lengths(field))
                : print_field(form, numbers, count, digits(field), lengths(field));
  if (form.notation == Notation::fraction) {
    __extension__ using TwoGroups = unsigned __int128;
    printed = form.wide ? trim_fractions<TwoGroups>(form, count, text, lengths(field))
                        : trim_fractions<std::uint64_t>(form, count, text, lengths(field));
  }
  return printed.size;
}

void PatternPrinter::append(std::size_t count, std::size_t digit_bytes, std::uint32_t* ends,
                            Buffer& bytes) {
  std::string_view rest(text_.data<char>(), text_.size());
  const auto next_column = [&](std::size_t index) -> Column {
    const Printed& printed = printed_[index];
    const std::size_t before = pattern_.fields[index].before.size();
    const std::string_view text = std::exchange(rest, rest.substr(before + kGroupDigits));
    return {text.substr(0, before + printed.zeros),
            reinterpret_cast<const char*>(digits(index)) + printed.stride, printed.stride,
            lengths(index), printed.length};
  };
  const std::size_t fields = pattern_.fields.size();
  const std::size_t base = bytes.size();
  bytes.extend(count * (text_.size() - fields * kGroupDigits) + digit_bytes);
  if (fields == 1) {
    const Column column = next_column(0);
    join_single(column, rest, count, bytes.data<char>(), base, ends);
    return;
  }
  std::array<Column, Pattern::kMaxFields> columns;
  for (std::size_t index = 0; index < fields; ++index) {
    columns[index] = next_column(index);
  }
  join_any({columns.data(), fields}, rest, count, bytes.data<char>(), base, ends);
}

}  // namespace colstash::detail::strings
