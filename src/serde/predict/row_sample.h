// The same few rows of each field of a record.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "serde/predict/siblings.h"

namespace colstash::detail::predict {

class RowSample {
 public:
  /// What read() gives for null. A number that happens to equal it only blurs an estimate.
  static constexpr std::int64_t kNull = std::numeric_limits<std::int64_t>::min() + 0x5EED;

  /// Picks `stretches` runs of `length` rows, from all over the record.
  RowSample(RecordFields& fields, std::size_t stretches, std::size_t length, Reservation* scratch);

  std::size_t size() const { return rows_.size(); }
  /// The integers last until the next call.
  std::span<const std::int64_t> read(Operand operand);

 private:
  Siblings siblings_;
  std::vector<std::uint32_t> rows_;
  Buffer integers_;
};

}  // namespace colstash::detail::predict
