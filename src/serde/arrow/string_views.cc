#include "serde/arrow/string_views.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace colstash::detail {
namespace {

// Short and long strings mix unpredictably, so the loops here choose with masks, not branches.

struct View {
  std::uint32_t size;
  /// A string of up to kInlineBytes is held in place of these three, padded with zeros.
  std::uint32_t prefix;
  std::uint32_t buffer;
  std::uint32_t offset;
};

constexpr std::uint32_t kInlineBytes = 12;
/// Strings up to this size are copied as if they had it, which overshoots only into padding.
constexpr std::size_t kBlindCopy = 32;
static_assert(kBlindCopy <= Buffer::kPadding);

std::uint64_t mask_if(bool condition) {
  return std::uint64_t{0} - static_cast<std::uint64_t>(condition);
}

/// Where a string starts, and how many bytes may be read from there.
struct Source {
  const std::byte* start;
  std::int64_t readable;
};

/// The views of an array, then its data buffers, and then a buffer of their sizes.
class Views {
 public:
  explicit Views(const ArrayView& array)
      : array_(array),
        bitmap_(array.bitmap()),
        offset_(array.offset()),
        views_(array.buffer(0) + offset_ * sizeof(View)),
        end_(views_ + array.length() * sizeof(View)),
        data_(array.array().buffers + 2),
        data_count_(static_cast<std::size_t>(array.array().n_buffers - 3)),
        data_sizes_(array.buffer(1 + data_count_)) {
    data_count_ = data_sizes_ != nullptr ? data_count_ : 0;
    if (data_count_ == 0) {  // so that locate() may always look at the first
      data_sizes_ = views_;
    }
  }

  /// 0 for a null row, whose view may hold anything.
  std::uint32_t size(std::size_t row) const {
    const bool valid = bitmap_ == nullptr || bit_at(bitmap_, offset_ + row);
    return load<std::uint32_t>(place(row)) & static_cast<std::uint32_t>(mask_if(valid));
  }

  Source locate(std::size_t row, std::uint32_t size) const {
    const auto view = load<View>(place(row));
    const std::uint64_t far = mask_if(size > kInlineBytes);
    const std::uint64_t index = view.buffer & far;
    if ((far & mask_if(index >= data_count_)) != 0) [[unlikely]] {
      reject(row, "is in data buffer ", view, ", which it lacks");
    }
    const std::byte* text = place(row) + sizeof(view.size);
    const std::array<const void*, 2> bases{text, data_[index]};
    const std::array<std::int64_t, 2> sizes{end_ - text, load_at<std::int64_t>(data_sizes_, index)};
    const auto* base = static_cast<const std::byte*>(bases[far & 1]);
    const auto offset = static_cast<std::int32_t>(view.offset & far);
    if (base == nullptr || offset < 0 || std::int64_t{offset} + size > sizes[far & 1])
        [[unlikely]] {
      reject(row, "reaches outside data buffer ", view, "");
    }
    return {base + offset, sizes[far & 1] - offset};
  }

 private:
  const std::byte* place(std::size_t row) const { return views_ + row * sizeof(View); }

  [[noreturn]] void reject(std::size_t row, const char* before, View view,
                           const char* after) const {
    array_.malformed("row ", row, " ", before, static_cast<std::int32_t>(view.buffer), after);
  }

  const ArrayView& array_;
  const std::byte* bitmap_;
  std::size_t offset_;
  const std::byte* views_;
  const std::byte* end_;
  const void* const* data_;
  std::size_t data_count_;
  const std::byte* data_sizes_;
};

}  // namespace

std::uint64_t viewed_bytes(const ArrayView& array, Range rows) {
  const Views views(array);
  std::uint64_t total = 0;
  std::uint32_t signs = 0;
  for (std::size_t row = rows.begin; row < rows.end(); ++row) {
    const std::uint32_t size = views.size(row);
    total += size;
    signs |= size;
  }
  if (static_cast<std::int32_t>(signs) < 0) {
    array.malformed("one of its strings has a negative size");
  }
  return total;
}

void copy_viewed_strings(const ArrayView& array, Range rows, std::uint32_t* offsets,
                         std::byte* bytes) {
  const Views views(array);
  std::uint32_t end = offsets[0];
  for (std::size_t index = 0; index < rows.count; ++index) {
    const std::uint32_t size = views.size(rows.begin + index);
    const Source source = views.locate(rows.begin + index, size);
    if (size <= kBlindCopy && source.readable >= std::int64_t{kBlindCopy}) {
      std::memcpy(bytes + end, source.start, kBlindCopy);
    } else {
      std::memcpy(bytes + end, source.start, size);
    }
    end += size;
    offsets[index + 1] = end;
  }
}

Buffer make_views(const Column& column) {
  // For each size, ones over the bytes that are inline: all of a short string, or else the prefix.
  static constexpr auto kInlineMasks = [] {
    std::array<std::array<std::uint8_t, sizeof(View)>, kInlineBytes + 2> masks{};
    for (std::size_t size = 0; size < masks.size(); ++size) {
      std::fill_n(masks[size].begin(), size <= kInlineBytes ? size : sizeof(View::prefix), 0xff);
    }
    return masks;
  }();
  const std::size_t rows = column.size();
  const std::uint32_t* offsets = column.offsets().data();
  const void* any_bytes = kInlineMasks.data();  // if every string is empty
  const auto* bytes =
      column.data() != nullptr ? column.data() : static_cast<const std::byte*>(any_bytes);
  Buffer buffer;
  auto* words = buffer.extend<std::uint64_t>(2 * rows);
  for (std::size_t row = 0; row < rows; ++row) {
    const std::uint64_t offset = offsets[row];
    const std::uint64_t size = offsets[row + 1] - offset;
    const std::byte* text = bytes + offset;  // short ones are read on into the padding
    const std::uint8_t* mask = kInlineMasks[std::min<std::size_t>(size, kInlineBytes + 1)].data();
    const std::uint64_t prefix = load<std::uint32_t>(text) & load<std::uint32_t>(mask);
    const std::uint64_t rest = load<std::uint64_t>(text + 4) & load<std::uint64_t>(mask + 4);
    words[2 * row] = size | prefix << 32;
    words[2 * row + 1] = rest | (offset << 32 & mask_if(size > kInlineBytes));
  }
  return buffer;
}

}  // namespace colstash::detail
