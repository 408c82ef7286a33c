#include "serde/encodings/strings/pattern_printer.h"

#include <array>
#include <cstring>

#include "serde/encodings/strings/digit_kernels.h"
#include "serde/encodings/strings/string_list.h"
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
  const std::uint32_t* lengths;
};

bool all_equal(const std::uint32_t* lengths, std::size_t count) {
  std::uint32_t differences = 0;
  for (std::size_t i = 0; i < count; ++i) {
    differences |= lengths[i] ^ lengths[0];
  }
  return differences == 0;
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
  if (all_equal(column.lengths, count)) {
    const std::size_t length = column.lengths[0];
    write_even_ends(constant + length, count, end, ends);
    join(length, [length](std::size_t) { return length; });
    return;
  }
  join(column.stride, [constant, end, ends, lengths = column.lengths](std::size_t i) mutable {
    const std::size_t length = lengths[i];
    end += constant + length;
    ends[i] = static_cast<std::uint32_t>(end);
    return length;
  });
}

void join_any(std::span<const Column> columns, std::string_view suffix, std::size_t count,
              char* text, std::size_t end, std::uint32_t* ends) {
  for (std::size_t i = 0; i < count; ++i) {
    for (const Column column : columns) {
      const std::size_t length = column.lengths[i];
      copy_blocks<kBlock>(text + end, column.before.data(), column.before.size());
      end += column.before.size();
      std::memcpy(text + end, column.first_end + i * column.stride - length, kBlock);
      end += length;
    }
    copy_blocks<kBlock>(text + end, suffix.data(), suffix.size());
    end += suffix.size();
    ends[i] = static_cast<std::uint32_t>(end);
  }
}

}  // namespace

PatternPrinter::PatternPrinter(const Pattern& pattern, std::size_t batch, Reservation* scratch)
    : pattern_(pattern),
      batch_((batch + kWidestVector - 1) / kWidestVector * kWidestVector),
      text_(scratch),
      fields_(scratch) {
  text_.reserve(pattern.text_size());
  for (const PatternField& field : pattern.fields) {
    text_.append(field.before.data(), field.before.size());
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
  return print_field(pattern_.fields[field], numbers, count, digits(field), lengths(field));
}

void PatternPrinter::append(std::size_t count, std::size_t digit_bytes, std::uint32_t* ends,
                            Buffer& bytes) {
  std::array<Column, Pattern::kMaxFields> columns;
  const std::size_t fields = pattern_.fields.size();
  std::string_view rest(text_.data<char>(), text_.size());
  for (std::size_t index = 0; index < fields; ++index) {
    const PatternField& field = pattern_.fields[index];
    columns[index] = {rest.substr(0, field.before.size()),
                      reinterpret_cast<const char*>(digits(index)) + field.most_digits(),
                      field.most_digits(), lengths(index)};
    rest.remove_prefix(field.before.size());
  }
  const std::size_t base = bytes.size();
  bytes.extend(count * text_.size() + digit_bytes);
  if (fields > 1 || columns[0].before.size() > kBlock || rest.size() > kBlock) {
    join_any({columns.data(), fields}, rest, count, bytes.data<char>(), base, ends);
  } else if (rest.empty()) {
    join_one<false>(columns[0], rest, count, bytes.data<char>(), base, ends);
  } else {
    join_one<true>(columns[0], rest, count, bytes.data<char>(), base, ends);
  }
}

}  // namespace colstash::detail::strings
