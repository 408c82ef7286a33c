#include "serde/encodings/strings/lines.h"

#include <algorithm>
#include <array>
#include <span>

#include "serde/encodings/strings/words.h"

namespace colstash::detail::strings {

std::optional<Lines> Lines::of(const Strings& strings) {
  constexpr char kNeverInUtf8 = '\xFF';
  const std::string_view text = text_of(strings);
  if (text.find(kNeverInUtf8) == std::string_view::npos) {
    return Lines(strings, kNeverInUtf8);
  }
  std::array<bool, 256> seen{};
  for (const char byte : text) {
    seen[static_cast<std::uint8_t>(byte)] = true;
  }
  const auto* unseen = std::ranges::find(seen, false);
  if (unseen == seen.end()) {
    return std::nullopt;
  }
  return Lines(strings, static_cast<char>(unseen - seen.begin()));
}

std::size_t Lines::row_at(std::size_t position) const {
  const std::span<const std::uint32_t> ends(strings_.offsets + 1, strings_.count);
  // A value's separator follows its end and the separators of those before it.
  const auto is_before = [&](const std::uint32_t& end) {
    return end + static_cast<std::size_t>(&end - ends.data()) < position;
  };
  return static_cast<std::size_t>(std::ranges::partition_point(ends, is_before) - ends.begin());
}

std::size_t Lines::row_soon_after(std::size_t row, std::size_t position) const {
  while (row < strings_.count && strings_.offsets[row + 1] + row < position) {
    ++row;
  }
  return row;
}

void Lines::copy(std::size_t from, std::size_t size, char* out) const {
  const Strings strings = strings_;
  const char separator = separator_;
  std::size_t row = row_at(from);
  for (std::size_t offset = from - row; size != 0; ++row) {
    const std::size_t length = strings.offsets[row + 1] - offset;
    copy_blocks<Buffer::kPadding>(out, strings.bytes + offset, std::min(length, size));
    if (length >= size) {
      break;
    }
    out[length] = separator;
    out += length + 1;
    size -= length + 1;
    offset += length;
  }
}

}  // namespace colstash::detail::strings
