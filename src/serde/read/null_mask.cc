#include "serde/read/null_mask.h"

#include <algorithm>
#include <array>
#include <utility>

#include "serde/encodings/numbers/decoder.h"
#include "serde/predict/prediction.h"

namespace colstash::detail {
namespace {

constexpr std::size_t kGroup = 8;

// The rows that share a total in `ranks_`. A mark has seven bits to count them.
constexpr std::size_t kStretch = 128;

// One request for fewer rows than one in so many is not worth decoding the mask for.
constexpr std::size_t kRowsForEachFew = 256;

}  // namespace

NullMask::NullMask(const Node& node, const DecodeOptions& options)
    : rows_(node.rows),
      valid_rows_(node.valid_rows()),
      validity_(options.scratch),
      marks_(options.scratch),
      ranks_(options.scratch),
      positions_(options.scratch) {
  if (node.nulls == 0) {
    return;
  }
  if (options.untrusted || node.null_mask.empty()) {
    predict::read_validity(node, options, validity_);
  } else {
    encoded_ = predict::open_null_mask(node, options);
  }
}

Validity NullMask::validity() {
  if (encoded_) {
    Buffer flags(validity_.reservation());
    encoded_->read(0, rows_, flags.renew(rows_));
    validity_ = std::move(flags);
    encoded_.reset();
  }
  return validity_.view<std::uint8_t>();
}

// Multiplying eight flags by a one in every byte gives their running totals.
void NullMask::find_ranks() {
  constexpr std::uint64_t kOnes = 0x0101'0101'0101'0101;
  const std::size_t rows = validity_.size();
  std::memset(validity_.data() + rows, 0, kGroup);  // padding, so that the last group is whole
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
  if (valid_rows_ == rows_ || rows.empty()) {
    return rows;
  }
  if (encoded_ && rows.size() * kRowsForEachFew <= rows_ && !std::exchange(has_summed_, true)) {
    return select_by_sums(rows, validity);
  }
  const std::uint8_t* flags = this->validity().data();
  if (rows.size() == rows_) {
    validity.append(flags, rows.size());
    return {0, valid_rows_};
  }
  if (ranks_.empty()) {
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

// The mask adds up to the positions. Each row takes two sums: the rows since the last, and its own.
Rows NullMask::select_by_sums(const Rows& rows, Buffer& validity) {
  constexpr std::size_t kBatch = numbers::kPickBatch / 2;
  auto* selected = validity.renew<std::uint8_t>(rows.size());
  auto* positions = positions_.renew<std::uint32_t>(rows.size());
  std::size_t valid = 0;
  std::uint32_t summed = 0;
  std::uint64_t rank = 0;
  for (std::size_t first = 0; first < rows.size(); first += kBatch) {
    const std::size_t count = std::min(kBatch, rows.size() - first);
    std::array<PositionRange, 2 * kBatch> ranges;
    for (std::size_t i = 0; i < count; ++i) {
      const auto row = static_cast<std::uint32_t>(rows[first + i]);
      ranges[2 * i] = {std::exchange(summed, row + 1), row};
      ranges[2 * i + 1] = {row, row + 1};
    }
    std::array<std::uint64_t, 2 * kBatch> sums;
    encoded_->sum_ranges({ranges.data(), 2 * count}, sums.data());
    for (std::size_t i = 0; i < count; ++i) {
      const std::uint64_t flag = sums[2 * i + 1];
      positions[valid] = static_cast<std::uint32_t>(rank + sums[2 * i]);
      selected[first + i] = static_cast<std::uint8_t>(flag);
      valid += flag;
      rank += sums[2 * i] + flag;
    }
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
