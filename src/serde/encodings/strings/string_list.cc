#include "serde/encodings/strings/string_list.h"

#include <algorithm>
#include <cstring>

#include "serde/encodings/numbers/map_kernels.h"
#include "serde/encodings/strings/list_kernels.h"
#include "serde/encodings/strings/words.h"

namespace colstash::detail::strings {
namespace {

template <class Index, class Copy>
void copy_selected(const Strings strings, std::span<const Index> indices, char* out, Copy copy) {
#pragma GCC unroll 4
  for (const std::size_t index : indices) {
    const std::string_view value = strings[index];
    copy(out, value.data(), value.size());
    out += value.size();
  }
}

}  // namespace

LengthRange length_range(const Strings& strings) {
  return list_kernels().length_range(strings);
}

void rebase_ends(const std::uint32_t* offsets, std::size_t count, std::size_t base,
                 std::uint32_t* ends) {
  const std::uint32_t shift = static_cast<std::uint32_t>(base) - offsets[0];
  for (std::size_t i = 0; i < count; ++i) {
    ends[i] = offsets[i + 1] + shift;
  }
}

void write_even_ends(std::size_t length, std::size_t count, std::size_t base, std::uint32_t* ends) {
  numbers::map_kernels(sizeof(*ends)).fill({base + length, length}, count, ends);
}

void append_range(const Strings& strings, std::size_t begin, std::size_t count, std::uint32_t* ends,
                  Buffer& bytes) {
  const std::uint32_t* offsets = strings.offsets + begin;
  const std::size_t size = offsets[count] - offsets[0];
  rebase_ends(offsets, count, bytes.size(), ends);
  std::memcpy(bytes.extend(size), strings.bytes + offsets[0], size);
}

template <class Index>
void append_selected(const Strings& strings, std::span<const Index> indices, std::uint32_t* ends,
                     Buffer& bytes) {
  const std::uint32_t* offsets = strings.offsets;
  std::size_t end = bytes.size();
  std::uint32_t length_bits = 0;
#pragma GCC unroll 4
  for (const std::size_t index : indices) {
    const std::uint32_t length = offsets[index + 1] - offsets[index];
    length_bits |= length;
    end += length;
    *ends++ = static_cast<std::uint32_t>(end);
  }
  char* out = bytes.extend<char>(end - bytes.size());
  // One copy of a fixed size beats a loop whose length cannot be predicted.
  if (length_bits < 16) {
    copy_selected(strings, indices, out,
                  [](char* to, const char* from, std::size_t) { std::memcpy(to, from, 16); });
  } else if (length_bits < 32) {
    copy_selected(strings, indices, out,
                  [](char* to, const char* from, std::size_t) { std::memcpy(to, from, 32); });
  } else {
    copy_selected(strings, indices, out, [](char* to, const char* from, std::size_t length) {
      copy_blocks<Buffer::kPadding>(to, from, length);
    });
  }
}

void append_ascending(const Strings& strings, Positions positions, std::uint32_t* ends,
                      Buffer& bytes) {
  // Copying a stretch takes about as long as copying this many strings one by one.
  constexpr std::size_t kShortestStretch = 16;
  if (positions.empty() ||
      (positions.back() + 1 - positions.front() - positions.size()) * kShortestStretch >
          positions.size()) {
    return append_selected(strings, positions, ends, bytes);
  }
  while (!positions.empty()) {
    const auto follows = [&](std::size_t i) {
      return i < positions.size() && positions[i] == positions[0] + i;
    };
    std::size_t size = 1;
    while (follows(size + kShortestStretch - 1)) {
      size += kShortestStretch;
    }
    for (std::size_t step = kShortestStretch / 2; step != 0; step /= 2) {
      size += follows(size + step - 1) ? step : 0;
    }
    append_range(strings, positions[0], size, ends, bytes);
    positions = positions.subspan(size);
    ends += size;
  }
}

void append_repeated(std::string_view value, std::size_t count, std::uint32_t* ends,
                     Buffer& bytes) {
  write_even_ends(value.size(), count, bytes.size(), ends);
  const std::size_t size = value.size() * count;
  char* out = bytes.extend<char>(size);
  for (std::size_t done = value.copy(out, size); done < size; done *= 2) {
    std::memcpy(out + done, out, std::min(done, size - done));
  }
}

template void append_selected(const Strings&, std::span<const std::uint16_t>, std::uint32_t*,
                              Buffer&);
template void append_selected(const Strings&, std::span<const std::uint32_t>, std::uint32_t*,
                              Buffer&);

}  // namespace colstash::detail::strings
