#include "serde/encodings/strings/entry_table.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace colstash::detail::strings {
namespace {

constexpr std::size_t kLargestGroup = 4;
// Fewer codes than this are not worth setting anything up for.
constexpr std::size_t kFewCodes = 32;

std::size_t group_count(std::size_t entries, std::size_t size) {
  return size == 2 ? entries * entries : entries * entries * entries * entries;
}

// The groups must stay in the fastest cache, and each be used often enough to pay for joining it.
std::size_t best_group_size(std::size_t entries, std::size_t longest, std::size_t rows) {
  constexpr std::size_t kMostGroups = 1024;
  constexpr std::size_t kRowsForEachGroup = 32;
  const std::size_t most = std::min(kMostGroups, rows / kRowsForEachGroup);
  std::size_t size = entries <= most ? kLargestGroup : 1;
  while (size > 1 &&
         (size * longest > EntryGroups::kLargestSlot || group_count(entries, size) > most)) {
    size /= 2;
  }
  return size;
}

bool are_all_equal(std::span<const std::uint16_t> codes) {
  return codes.front() == codes.back() && std::equal(codes.begin() + 1, codes.end(), codes.begin());
}

}  // namespace

EntryTable::EntryTable(const Strings& entries, std::size_t rows, Reservation* scratch)
    : entries_(entries),
      lengths_(length_range(entries)),
      group_size_(best_group_size(entries.count, lengths_.longest, rows)),
      storage_(scratch) {}

void EntryTable::append(std::span<const std::uint16_t> codes, std::uint32_t* ends, Buffer& bytes) {
  if (codes.size() >= kFewCodes && are_all_equal(codes)) {
    return append_repeated(entries_[codes[0]], codes.size(), ends, bytes);
  }
  bytes.reserve(bytes.size() + codes.size() * lengths_.shortest);
  while (!codes.empty()) {
    const std::size_t room = bytes.capacity() - bytes.size();
    const std::size_t some = std::min(codes.size(), room / std::max(lengths_.longest, 1U));
    if (some < std::min(codes.size(), kFewCodes)) {
      return append_selected(entries_, codes, ends, bytes);
    }
    append_within_room(codes.first(some), ends, bytes);
    codes = codes.subspan(some);
    ends += some;
  }
}

void EntryTable::append_within_room(std::span<const std::uint16_t> codes, std::uint32_t* ends,
                                    Buffer& bytes) {
  const ListKernels& kernels = list_kernels();
  TextEnd out{bytes.data<char>(), bytes.size(), ends};
  if (group_size_ > 1 && codes.size() >= kFewCodes) {
    const std::size_t grouped = codes.size() / kLargestGroup * kLargestGroup;
    out.size = kernels.copy_groups(groups(), codes.first(grouped), out);
    out.ends += grouped;
    codes = codes.subspan(grouped);
  }
  bytes.resize(kernels.copy_entries(entries_, lengths_, codes, out));
}

const EntryGroups& EntryTable::groups() {
  if (groups_) {
    return *groups_;
  }
  const std::size_t count = group_count(entries_.count, group_size_);
  const std::size_t slot = std::bit_ceil(std::max<std::size_t>(group_size_ * lengths_.longest, 8));
  // The texts come last, so that the padding takes what a copy writes too much.
  storage_.resize(count * (group_size_ * sizeof(std::uint32_t) + slot));
  auto* ends = storage_.data<std::uint32_t>();
  char* text = storage_.data<char>() + storage_.size() - count * slot;
  groups_ = {group_size_, entries_.count, slot, text, ends};

  std::array<std::size_t, kLargestGroup> codes{};
  for (std::size_t place = 0; place < count; ++place, text += slot) {
    std::size_t end = 0;
    for (std::size_t i = 0; i < group_size_; ++i) {
      const std::string_view entry = entries_[codes[i]];
      std::memcpy(text + end, entry.data(), EntryGroups::kLargestSlot / 2);
      end += entry.size();
      *ends++ = static_cast<std::uint32_t>(end);
    }
    for (std::size_t i = group_size_; i > 0 && ++codes[i - 1] == entries_.count; --i) {
      codes[i - 1] = 0;
    }
  }
  return *groups_;
}

}  // namespace colstash::detail::strings
