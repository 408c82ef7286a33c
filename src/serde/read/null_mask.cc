#include "serde/read/null_mask.h"

#include "serde/encodings/numbers.h"

namespace colstash::detail {
namespace {

constexpr std::size_t kGroup = 8;

// Adds up eight bytes that are each 0 or 1.
std::uint32_t add_flags(std::uint64_t flags) {
  return static_cast<std::uint32_t>(flags * 0x0101'0101'0101'0101 >> 56);
}

}  // namespace

NullMask::NullMask(const Node& node, const DecodeOptions& options)
    : valid_rows_(node.valid_rows()),
      validity_(options.scratch),
      ranks_(options.scratch),
      positions_(options.scratch) {
  if (node.nulls == 0) {
    return;
  }
  auto* flags = validity_.renew<std::uint8_t>(node.rows);
  if (node.valid_rows() == 0) {
    std::memset(flags, 0, node.rows);
  } else {
    ByteReader reader(node.null_mask);
    open_numbers(reader, kUint8, node.rows, options)->read(0, node.rows, flags);
  }
  std::memset(flags + node.rows, 0, kGroup);  // in the padding, so that the last group is whole
  if (options.untrusted) {
    require_sound(are_flags(validity()) && count_valid(validity()) == node.valid_rows(),
                  "a null mask disagrees with its count of nulls");
  }
}

void NullMask::find_ranks() {
  const auto* flags = validity_.data<std::uint8_t>();
  const std::size_t groups = validity_.size() / kGroup + 1;
  auto* ranks = ranks_.renew<std::uint32_t>(groups);
  std::uint32_t valid = 0;
  for (std::size_t group = 0; group < groups; ++group) {
    ranks[group] = valid;
    valid += add_flags(load<std::uint64_t>(flags + group * kGroup));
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
  std::size_t valid = 0;
  for (const std::uint32_t row : rows.list()) {
    *selected++ = flags[row];
    positions[valid] = static_cast<std::uint32_t>(valid_before(row));
    valid += flags[row];
  }
  if (valid == rows.size()) {
    validity.clear();
  }
  return Rows(Positions(positions, valid));
}

std::size_t NullMask::valid_before(std::size_t row) const {
  const auto group = load<std::uint64_t>(validity_.data() + row / kGroup * kGroup);
  const std::uint64_t earlier = (std::uint64_t{1} << (8 * (row % kGroup))) - 1;
  return ranks_.data<std::uint32_t>()[row / kGroup] + add_flags(group & earlier);
}

}  // namespace colstash::detail
