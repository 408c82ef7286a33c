// Finds, from a sample, the sums of other columns that come near a column's values.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "serde/predict/relation.h"
#include "serde/predict/row_sample.h"
#include "serde/predict/search_kernels.h"

namespace colstash::detail::predict {

/// It looks at how each column changes from a row to the next, since what is smooth is cheap
/// already. It takes one term at a time, from the columns that rise and fall with what is left.
class FormulaSearch {
 public:
  /// Among the fields from `first` up to `end`.
  FormulaSearch(RecordFields& fields, std::size_t first, std::size_t end, Reservation* scratch);

  std::optional<Relation> propose(StreamName name, const Roles& roles) const;

 private:
  using Steps = std::array<double, Trend::kSteps>;

  // In the column's own units. A null counts as a usual value.
  struct Series {
    std::size_t field;
    std::size_t count;      // in the stream
    double bytes;           // as it is stored now
    double resolution = 0;  // that all its values are apart by
    Steps values{};
    Steps changes{};                          // from each of those to the next row
    std::array<bool, Trend::kSteps> known{};  // whether neither row is null
  };
  class Pursuit;

  void add(const Node& node, std::size_t field, RowSample& sample);
  std::span<const Series> series() const { return series_.view<Series>(); }

  Buffer series_;  // in order of their fields
  std::vector<Trend> trends_;
};

}  // namespace colstash::detail::predict
