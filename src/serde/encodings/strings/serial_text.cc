#include "serde/encodings/strings/serial_text.h"

#include <algorithm>
#include <string>

#include "serde/encodings/numbers/reduce_kernels.h"
#include "serde/encodings/strings/string_list.h"
#include "serde/encodings/strings/weave_kernels.h"

namespace colstash::detail::strings {
namespace {

constexpr std::size_t kRun = 100;
// Fewer do not repay laying out the rows.
constexpr std::size_t kFewest = 256;
constexpr std::size_t kLongestText = 48;

std::uint64_t number_at(const Numbers& numbers, std::size_t index) {
  return numbers.type.width == kUint64.width
             ? static_cast<const std::uint64_t*>(numbers.values)[index]
             : static_cast<const std::uint32_t*>(numbers.values)[index];
}

std::size_t digits_of(std::uint64_t number, const PatternField& field) {
  std::size_t digits = 1;
  for (; number >= 10; number /= 10) {
    ++digits;
  }
  return std::max<std::size_t>(digits, field.width);
}

}  // namespace

// Returns whether the numbers can be printed, and all have one length.
bool SerialText::prepare(std::uint64_t first, std::size_t count) {
  const PatternField& field = pattern_.fields.front();
  const std::uint64_t last = first + count - 1;
  const std::size_t digits = digits_of(first, field);
  if (count < kFewest || last > field.highest() || digits != digits_of(last, field) ||
      pattern_.text_size() > kLongestText) {
    return false;
  }
  if (digits != digits_) {
    lay_out(digits);
  }
  return true;
}

// So many numbers of one length have at least three digits.
void SerialText::lay_out(std::size_t digits) {
  const std::string zero =
      pattern_.fields.front().before + std::string(digits, '0') + pattern_.suffix;
  const std::size_t size = kRun * zero.size();
  char* text = rows_.renew<char>(2 * size);
  std::fill_n(text + size, size, 0);
  thousands_ = 0;
  digits_ = digits;
  row_size_ = zero.size();
  for (std::size_t row = 0, at = 0; row < kRun; ++row, at += row_size_) {
    zero.copy(text + at, row_size_);
    digit(0)[at] = static_cast<char>('0' + row % 10);
    digit(1)[at] = static_cast<char>('0' + row / 10);
    digit(2)[size + at] = static_cast<char>(0xFF);
  }
}

// In the first row, the one that counts this power of ten.
char* SerialText::digit(std::size_t power) {
  return rows_.data<char>() + pattern_.fields.front().before.size() + digits_ - 1 - power;
}

void SerialText::move_to(std::uint64_t thousands) {
  const std::size_t stride = row_size_;
  std::uint64_t old = std::exchange(thousands_, thousands);
  for (std::size_t power = 3; old != thousands; ++power, old /= 10, thousands /= 10) {
    char* column = digit(power);
#pragma GCC unroll 10
    for (std::size_t row = 0; row < kRun; ++row) {
      column[row * stride] = static_cast<char>('0' + thousands % 10);
    }
  }
}

// Calls `visit(text, offset)` for the rows of each hundred, for as long as it returns true.
template <class Visit>
bool SerialText::all_runs(std::uint64_t first, std::size_t count, Visit visit) {
  for (std::size_t done = 0; done < count;) {
    const std::uint64_t number = first + done;
    const std::size_t row = number % kRun;
    const std::size_t rows = std::min(kRun - row, count - done);
    move_to(number / 1000);
    const char* text = rows_.data<char>() + row * row_size_;
    const auto hundreds = static_cast<std::uint8_t>(number / kRun % 10);
    if (!visit(Overlay{text, text + kRun * row_size_, hundreds, rows * row_size_},
               done * row_size_)) {
      return false;
    }
    done += rows;
  }
  return true;
}

bool SerialText::append(const Numbers& numbers, std::uint32_t* ends, Buffer& bytes) {
  const std::size_t count = numbers.count;
  const std::uint64_t first = number_at(numbers, 0);
  return number_at(numbers, count - 1) - first == count - 1 &&
         numbers::reduce_kernels(numbers.type.width).count_breaks(numbers.values, count, 1) == 0 &&
         append(first, count, ends, bytes);
}

bool SerialText::append(std::uint64_t first, std::size_t count, std::uint32_t* ends,
                        Buffer& bytes) {
  if (!prepare(first, count)) {
    return false;
  }
  write_even_ends(row_size_, count, bytes.size(), ends);
  char* out = bytes.extend<char>(count * row_size_);
  return all_runs(first, count, [out](const Overlay& text, std::size_t offset) {
    write_overlay(text, out + offset);
    return true;
  });
}

bool SerialText::matches(std::uint64_t first, const Strings& strings, std::size_t begin,
                         std::size_t count) {
  const std::uint32_t* offsets = strings.offsets + begin;
  if (!prepare(first, count) ||
      numbers::reduce_kernels(sizeof(*offsets)).count_breaks(offsets, count + 1, row_size_) != 0) {
    return false;
  }
  const char* found = strings.bytes + offsets[0];
  return all_runs(first, count, [found](const Overlay& text, std::size_t offset) {
    return is_overlay(text, found + offset);
  });
}

}  // namespace colstash::detail::strings
