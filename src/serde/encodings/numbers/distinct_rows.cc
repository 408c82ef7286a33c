#include "serde/encodings/numbers/distinct_rows.h"

#include <algorithm>
#include <utility>

#include "serde/encodings/numbers/reduce_kernels.h"

namespace colstash::detail::numbers {
namespace {

std::optional<Distinct> distinct_in(const OwnedLanes& lanes) {
  return find_distinct({lanes.view(), extent_of(lanes.view())},
                       std::min(lanes.count(), kMostDistinct), lanes.buffer.reservation());
}

std::optional<Distinct> distinct_in(TypedDecoder column, std::size_t count, Reservation* scratch) {
  OwnedLanes lanes(column.type, count, scratch);
  column.decoder->read(0, count, lanes.data());
  return distinct_in(lanes);
}

std::optional<Distinct> distinct_pairs(const Distinct& major, const Distinct& minor) {
  OwnedLanes pairs(kUint32, major.codes.count(), major.codes.buffer.reservation());
  const auto radix = static_cast<std::uint32_t>(minor.entries.count());
  std::ranges::transform(major.codes.buffer.view<Code>(), minor.codes.buffer.view<Code>(),
                         pairs.buffer.data<std::uint32_t>(),
                         [radix](Code high, Code low) { return high * radix + low; });
  return distinct_in(pairs);
}

// Codes are given out in order, so each is first seen after all the lower ones.
Buffer first_positions(const Distinct& distinct) {
  Buffer positions(distinct.codes.buffer.reservation());
  const std::span<const Code> codes = distinct.codes.buffer.view<Code>();
  const std::size_t entries = distinct.entries.count();
  auto* firsts = positions.renew<std::uint32_t>(entries);
  for (std::uint32_t position = 0, next = 0; next < entries; ++position) {
    firsts[next] = position;
    next += codes[position] == next ? 1 : 0;
  }
  return positions;
}

}  // namespace

std::optional<DistinctRows> find_distinct_rows(std::span<const TypedDecoder> columns,
                                               std::size_t count, Reservation* scratch) {
  std::optional<Distinct> rows = distinct_in(columns.front(), count, scratch);
  for (std::size_t next = 1; rows && next < columns.size(); ++next) {
    const std::optional<Distinct> column = distinct_in(columns[next], count, scratch);
    rows = column ? distinct_pairs(*rows, *column) : std::nullopt;
  }
  if (!rows) {
    return std::nullopt;
  }
  Buffer firsts = first_positions(*rows);
  return DistinctRows{std::move(rows->codes), std::move(firsts)};
}

}  // namespace colstash::detail::numbers
