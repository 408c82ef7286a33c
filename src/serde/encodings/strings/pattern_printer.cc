#include "serde/encodings/strings/pattern_printer.h"

#include <array>
#include <cstring>

#include "serde/encodings/strings/digit_kernels.h"
#include "serde/encodings/strings/words.h"

namespace colstash::detail::strings {
namespace {

// Enough for any number, and for most text.
constexpr std::size_t kBlock = 2 * kGroupDigits;
using Block = std::array<char, kBlock>;

// Each number has room for a block of digits and a length.
constexpr std::size_t kDigitWords = kBlock / sizeof(std::uint32_t);
constexpr std::size_t kWidestVector = 16;

struct Column {
  std::string_view before;
  const char* first_end;  // Of the first number's digits.
  std::size_t stride;
  const std::uint32_t* lengths;
};

// The usual identifier: its text stays in registers.
template <bool kHasSuffix>
void join_one(const Column column, std::string_view suffix, std::size_t count, char* text,
              std::size_t end, std::uint32_t* ends) {
  const auto before_block = load<Block>(column.before.data());
  const auto suffix_block = load<Block>(suffix.data());
  char* after_text = text + column.before.size();
  const std::size_t constant = column.before.size() + suffix.size();
  const char* digits_end = column.first_end;
#pragma GCC unroll 4
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t length = column.lengths[i];
    store(text + end, before_block);
    std::memcpy(after_text + end, digits_end - length, kBlock);
    if constexpr (kHasSuffix) {
      store(after_text + end + length, suffix_block);
    }
    digits_end += column.stride;
    end += constant + length;
    ends[i] = static_cast<std::uint32_t>(end);
  }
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
  fields_.extend<std::uint32_t>(pattern.fields.size() * batch_ * (kDigitWords + 1));
}

std::uint32_t* PatternPrinter::digits(std::size_t field) {
  return fields_.data<std::uint32_t>() + field * batch_ * (kDigitWords + 1);
}

std::uint32_t* PatternPrinter::lengths(std::size_t field) {
  return digits(field) + batch_ * kDigitWords;
}

std::size_t PatternPrinter::convert(std::size_t field, const void* numbers, std::size_t count) {
  return print_field(pattern_.fields[field], numbers, count, digits(field), lengths(field));
}

void PatternPrinter::append(std::size_t count, std::size_t digit_bytes, std::uint32_t* ends,
                            Buffer& bytes) {
  std::array<Column, Pattern::kMaxFields> columns{};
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
