#include "serde/read/null_mask.h"

#include <algorithm>
#include <utility>

#include "serde/predict/prediction.h"

namespace colstash::detail {
namespace {

constexpr std::size_t kGroup = 8;

// The rows that share a total in `ranks_`. A mark has seven bits to count them.
constexpr std::size_t kStretch = 128;

// One request for fewer rows than one in so many is not worth ranking every row for.
constexpr std::size_t kRowsForEachFew = 256;

}  // namespace

NullMask::NullMask(const Node& node, const DecodeOptions& options)
    : valid_rows_(node.valid_rows()),
      validity_(options.scratch),
      marks_(options.scratch),
      ranks_(options.scratch),
      positions_(options.scratch) {
  if (node.nulls == 0) {
    return;
  }
  predict::read_validity(node, options, validity_);
  std::memset(validity_.data() + node.rows, 0, kGroup);  // padding, so that the last group is whole
}

// Multiplying eight flags by a one in every byte gives their running totals.
void NullMask::find_ranks() {
  constexpr std::uint64_t kOnes = 0x0101'0101'0101'0101;
  const std::size_t rows = validity_.size();
  const auto* flags = validity_.data<std::uint8_t>();
  auto* marks = marks_.renew<std::uint8_t>(rows + kGroup);
  auto* ranks = ranks_.renew<std::uint32_t>(rows / kStretch + 1);
  std::uint32_t valid = 0;
  for (std::size_t first = 0; first <= rows; first += kStretch) {
    ranks[first / kStretch] = valid;
    std::uint64_t in_stretch = 0;
    const std::size_t end = std::min(first + kStretch, rows + 1);
    for (std::size_t row = first; row < end; row += kGroup) {
      const auto group = load<std::uint64_t>(flags + row);
      const std::uint64_t totals = group * kOnes;
      store(marks + row, 2 * (totals - group + in_stretch * kOnes) + group);
      in_stretch += totals >> 56;
    }
    valid += static_cast<std::uint32_t>(in_stretch);
  }
}

Rows NullMask::select(const Rows& rows, Buffer& validity) {
  validity.clear();
  if (validity_.empty() || rows.empty()) {
    return rows;
  }
  const auto* flags = validity_.data<std::uint8_t>();
  if (rows.size() == validity_.size()) {
    validity.append(flags, rows.size());
    return {0, valid_rows_};
  }
  if (ranks_.empty()) {
    if (rows.size() * kRowsForEachFew <= validity_.size() && !std::exchange(has_counted_, true)) {
      return select_by_counting(rows, validity);
    }
    find_ranks();
  }
  if (rows.is_range()) {
    const std::size_t first = valid_before(rows[0]);
    const std::size_t valid = valid_before(rows[0] + rows.size()) - first;
    if (valid != rows.size()) {
      validity.append(flags + rows[0], rows.size());
    }
    return {first, valid};
  }

  auto* selected = validity.renew<std::uint8_t>(rows.size());
  auto* positions = positions_.renew<std::uint32_t>(rows.size());
  const auto* marks = marks_.data<std::uint8_t>();
  const auto* ranks = ranks_.data<std::uint32_t>();
  std::size_t valid = 0;
#pragma GCC unroll 4
  for (const std::uint32_t row : rows.list()) {
    const std::uint32_t mark = marks[row];
    positions[valid] = ranks[row / kStretch] + mark / 2;
    *selected++ = static_cast<std::uint8_t>(mark % 2);
    valid += mark % 2;
  }
  if (valid == rows.size()) {
    validity.clear();
  }
  return Rows(Positions(positions, valid));
}

Rows NullMask::select_by_counting(const Rows& rows, Buffer& validity) {
  const Validity flags = this->validity();
  auto* selected = validity.renew<std::uint8_t>(rows.size());
  auto* positions = positions_.renew<std::uint32_t>(rows.size());
  std::size_t valid = 0;
  std::size_t rank = 0;
  for (std::size_t i = 0, counted = 0; i < rows.size(); counted = rows[i++]) {
    rank += count_valid(flags.subspan(counted, rows[i] - counted));
    positions[valid] = static_cast<std::uint32_t>(rank);
    selected[i] = flags[rows[i]];
    valid += selected[i];
  }
  if (valid == rows.size()) {
    validity.clear();
  }
  return rows.is_range() ? Rows(positions[0], valid) : Rows(Positions(positions, valid));
}

std::size_t NullMask::valid_before(std::size_t row) const {
  return ranks_.data<std::uint32_t>()[row / kStretch] + marks_.data<std::uint8_t>()[row] / 2U;
}

}  // namespace colstash::detail
