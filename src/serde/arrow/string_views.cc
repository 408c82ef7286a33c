#include "serde/arrow/string_views.h"

#include <algorithm>
#include <array>
#include <cstddef>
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

std::uint64_t mask_if(bool condition) {
  return std::uint64_t{0} - static_cast<std::uint64_t>(condition);
}

/// The data buffer that the last long string was in. The next is nearly always there too.
struct DataBuffer {
  std::uint32_t index = 0;
  const std::byte* start = nullptr;
  std::uint64_t size = 0;  ///< As far as an offset can reach.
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
  }

  /// 0 for a null row, whose view may hold anything.
  std::uint32_t size(std::size_t row) const {
    const bool valid = bitmap_ == nullptr || bit_at(bitmap_, offset_ + row);
    return load<std::uint32_t>(place(row)) & static_cast<std::uint32_t>(mask_if(valid));
  }

  /// For strings that are all inline.
  void copy_inline(Range rows, const std::uint32_t* sizes, std::byte* out) const {
    const std::byte* text = place(rows.begin) + sizeof(View::size);
    for (std::size_t i = 0; i < rows.count; ++i, text += sizeof(View)) {
      const std::uint32_t size = sizes[i];
      std::memcpy(out, text, kInlineBytes);
      out += size;
    }
  }

  /// Copies strings as if each had kBlind bytes, wherever that many may be read. The excess is
  /// overwritten by the next string, or falls in the padding.
  template <std::size_t kBlind>
  void copy(Range rows, const std::uint32_t* sizes, DataBuffer& latest, std::byte* out) const {
    static_assert(kBlind <= Buffer::kPadding);
    DataBuffer data = latest;
    const std::byte* const end = end_;
    const std::byte* view = place(rows.begin);
    for (std::size_t i = 0; i < rows.count; ++i, view += sizeof(View)) {
      const std::uint32_t size = sizes[i];
      const auto where = load<std::uint64_t>(view + offsetof(View, buffer));
      const std::uint64_t offset = where >> 32;
      const std::uint64_t far = mask_if(size > kInlineBytes);
      const std::byte* text = view + sizeof(View::size);
      const std::uint64_t doubt = mask_if(size > kBlind) |
                                  mask_if(end - text < std::ptrdiff_t{kBlind}) |
                                  (far & (mask_if(static_cast<std::uint32_t>(where) != data.index) |
                                          mask_if(offset + kBlind > data.size)));
      if (doubt == 0) [[likely]] {
        const std::array<const std::byte*, 2> starts{text, data.start + (offset & far)};
        std::memcpy(out, starts[far & 1], kBlind);
      } else {
        std::memcpy(out, far == 0 ? text : locate(rows.begin + i, latest), size);
        data = latest;
      }
      out += size;
    }
  }

 private:
  const std::byte* place(std::size_t row) const { return views_ + row * sizeof(View); }

  // Checks the view of a long string, and returns where that starts.
  const std::byte* locate(std::size_t row, DataBuffer& latest) const {
    constexpr std::int64_t kReach = std::int64_t{1} << 31;
    const auto view = load<View>(place(row));
    if (view.buffer >= data_count_) {
      reject(row, "is in data buffer ", view, ", which it lacks");
    }
    const auto* start = static_cast<const std::byte*>(data_[view.buffer]);
    const auto size = load_at<std::int64_t>(data_sizes_, view.buffer);
    if (start == nullptr || view.offset >= kReach || std::int64_t{view.offset} + view.size > size) {
      reject(row, "reaches outside data buffer ", view, "");
    }
    latest = {view.buffer, start, static_cast<std::uint64_t>(std::min(size, kReach))};
    return start + view.offset;
  }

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
#pragma GCC unroll 4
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
  std::array<std::uint32_t, 256> sizes;
  DataBuffer latest;
  std::uint32_t end = offsets[0];
  for (std::size_t done = 0; done < rows.count; done += sizes.size()) {
    const Range some{rows.begin + done, std::min(sizes.size(), rows.count - done)};
    std::byte* out = bytes + end;
    std::uint32_t longest = 0;
    for (std::size_t i = 0; i < some.count; ++i) {
      sizes[i] = views.size(some.begin + i);
      longest = std::max(longest, sizes[i]);
      end += sizes[i];
      offsets[done + i + 1] = end;
    }
    if (longest <= kInlineBytes) {
      views.copy_inline(some, sizes.data(), out);
    } else if (longest <= 32) {
      views.copy<32>(some, sizes.data(), latest, out);
    } else {
      views.copy<Buffer::kPadding>(some, sizes.data(), latest, out);
    }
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
