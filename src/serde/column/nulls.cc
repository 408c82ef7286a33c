#include "serde/column/nulls.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include "serde/column/spread_kernel.h"
#include "serde/encodings/bytes.h"
#include "serde/encodings/numbers/map_kernels.h"
#include "serde/encodings/numbers/tile.h"

namespace colstash::detail {
namespace {

// Nulls are usually rare, so rows move eight at a time where none of them is one.
constexpr std::size_t kGroup = 8;

bool group_is_valid(const std::uint8_t* validity) {
  return load<std::uint64_t>(validity) == 0x0101'0101'0101'0101;
}

template <class Function>
void with_value_type(std::size_t width, Function function) {
  switch (width) {
    case 1:
      return function(std::array<std::uint8_t, 1>{});
    case 2:
      return function(std::array<std::uint16_t, 1>{});
    case 4:
      return function(std::array<std::uint32_t, 1>{});
    case 8:
      return function(std::array<std::uint64_t, 1>{});
    case 16:
      return function(std::array<std::uint64_t, 2>{});
    default:
      return function(std::array<std::uint64_t, 4>{});
  }
}

template <class T>
void copy_group(const T* from, T* to) {
  store(to, load<std::array<T, kGroup>>(from));
}

}  // namespace

std::size_t count_valid(Validity validity) {
  // Counting in bytes takes four times fewer vectors, and a byte can count this many.
  constexpr std::size_t kBatch = 128;
  std::size_t valid = 0;
  for (; validity.size() >= kBatch; validity = validity.subspan(kBatch)) {
    std::uint8_t in_batch = 0;
#pragma GCC unroll 8
    for (std::size_t row = 0; row < kBatch; ++row) {
      in_batch = static_cast<std::uint8_t>(in_batch + validity[row]);
    }
    valid += in_batch;
  }
  std::uint64_t by_byte = 0;
  for (; validity.size() >= kGroup; validity = validity.subspan(kGroup)) {
    by_byte += load<std::uint64_t>(validity.data());
  }
  return std::accumulate(validity.begin(), validity.end(),
                         valid + (by_byte * 0x0101'0101'0101'0101 >> 56));
}

bool are_flags(std::span<const std::uint8_t> bytes) {
  std::uint8_t bits = 0;
  for (const std::uint8_t byte : bytes) {
    bits |= byte;
  }
  return bits <= 1;
}

void drop_nulls(const void* values, std::size_t width, Validity validity, void* packed) {
  const FirstRows done = pack_first_rows(values, width, validity, packed);
  with_value_type(width, [&]<class T>(T /*type*/) {
    const T* from = static_cast<const T*>(values);
    T* to = static_cast<T*>(packed) + done.valid;
    std::size_t row = done.rows;
    while (row < validity.size()) {
      const std::size_t end = std::min(row + kGroup, validity.size());
      if (end - row == kGroup && group_is_valid(&validity[row])) {
        copy_group(from + row, to);
        to += kGroup;
        row = end;
      }
      for (; row < end; ++row) {
        store(to, load<T>(from + row));
        to += validity[row];
      }
    }
  });
}

// Both walk backwards, so that no packed value is overwritten before it has moved.

void spread_values(void* values, std::size_t width, Validity validity, std::size_t valid) {
  const FirstRows left = spread_last_rows(values, width, validity, valid);
  with_value_type(width, [&]<class T>(T /*type*/) {
    T* typed = static_cast<T*>(values);
    for (std::size_t row = left.rows, packed = left.valid; row > packed;) {
      if (row >= kGroup && group_is_valid(&validity[row - kGroup])) {
        row -= kGroup;
        packed -= kGroup;
        copy_group(typed + packed, typed + row);
        continue;
      }
#pragma GCC unroll 8
      for (std::size_t more = std::min(row, kGroup); more > 0; --more) {
        packed -= validity[--row];
        T value = load<T>(typed + packed);
        for (auto& word : value) {
          word *= validity[row];  // no branch, which random nulls would mispredict
        }
        store(typed + row, value);
      }
    }
  });
}

void spread_ends(std::uint32_t* ends, Validity validity, std::size_t valid) {
  if (validity.empty()) {
    return;
  }
  std::uint32_t* starts = ends - 1;
  starts[validity.size()] = starts[valid];
  constexpr std::size_t kRows = numbers::Tile::capacity(sizeof(*ends));
  numbers::Tile packed;
  std::array<std::uint8_t, kRows / 8> steps;
  for (std::size_t row = validity.size(); row > valid;) {
    const std::size_t count = std::min(row, kRows);
    row -= count;
    const std::size_t here = count_valid(validity.subspan(row, count));
    valid -= here;
    std::memcpy(packed.data(), starts + valid, (here + 1) * sizeof(*ends));
    numbers::pack_flags(&validity[row], count, steps.data());
    numbers::map_kernels(sizeof(*ends))
        .step_through(packed.data(), steps.data(), 0, count, starts + row);
  }
}

}  // namespace colstash::detail
