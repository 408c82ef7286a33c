#include "serde/predict/row_sample.h"

#include "serde/encodings/strings/sample.h"

namespace colstash::detail::predict {

// A null mask has a position for every row.
RowSample::RowSample(RecordFields& fields, std::size_t stretches, std::size_t length,
                     Reservation* scratch)
    : siblings_(fields.at(0), Side::nulls, {.scratch = scratch}), integers_(scratch) {
  const std::size_t places = fields.at(0).rows / length;
  rows_.reserve(stretches * length);
  for (std::size_t stretch = 0; stretch < stretches; ++stretch) {
    const std::size_t first = strings::spread(stretch, stretches, places) * length;
    for (std::size_t row = first; row < first + length; ++row) {
      rows_.push_back(static_cast<std::uint32_t>(row));
    }
  }
}

std::span<const std::int64_t> RowSample::read(Operand operand) {
  constexpr auto kOffset = static_cast<std::uint64_t>(kNull);
  operand.base += kOffset;
  const std::span integers(integers_.renew<std::uint64_t>(size()), size());
  siblings_.open(operand)->gather(rows_, integers.data());
  for (std::uint64_t& integer : integers) {
    integer += kOffset;
  }
  return integers_.view<std::int64_t>();
}

}  // namespace colstash::detail::predict
