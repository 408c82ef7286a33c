// One pass of Lloyd's algorithm, over vectors that lie end to end.
#pragma once

#include <colstash/vectors.h>

#include <array>
#include <cstddef>
#include <limits>
#include <span>
#include <vector>

namespace kmeans {

using Centres = std::vector<std::vector<double>>;

/// Several running totals let the compiler vectorise a sum whose order it may not change.
inline double squared_distance(std::span<const double> left, std::span<const double> right) {
  std::array<double, 4> totals{};
  std::size_t i = 0;
  for (; i + totals.size() <= left.size(); i += totals.size()) {
    for (std::size_t lane = 0; lane < totals.size(); ++lane) {
      const double gap = left[i + lane] - right[i + lane];
      totals[lane] += gap * gap;
    }
  }
  double total = totals[0] + totals[1] + totals[2] + totals[3];
  for (; i < left.size(); ++i) {
    total += (left[i] - right[i]) * (left[i] - right[i]);
  }
  return total;
}

/// Assigns each point to the nearest centre, and finds where that moves the centres.
class Pass {
 public:
  explicit Pass(const Centres& centres)
      : centres_(centres),
        sums_(centres.size(), std::vector<double>(centres.front().size())),
        counts_(centres.size()) {}

  /// The points must have the dimension of the centres.
  void add(const colstash::DenseVectors& points) {
    for (std::size_t row = 0; row < points.count; ++row) {
      const std::span<const double> point = points[row];
      const std::size_t cluster = nearest(point);
      ++counts_[cluster];
      for (std::size_t i = 0; i < point.size(); ++i) {
        sums_[cluster][i] += point[i];
      }
    }
  }

  /// A centre that got no point stays where it was.
  Centres means() const {
    Centres moved = centres_;
    for (std::size_t cluster = 0; cluster < moved.size(); ++cluster) {
      for (std::size_t i = 0; counts_[cluster] != 0 && i < moved[cluster].size(); ++i) {
        moved[cluster][i] = sums_[cluster][i] / static_cast<double>(counts_[cluster]);
      }
    }
    return moved;
  }

 private:
  std::size_t nearest(std::span<const double> point) const {
    std::size_t best = 0;
    double least = std::numeric_limits<double>::infinity();
    for (std::size_t cluster = 0; cluster < centres_.size(); ++cluster) {
      const double distance = squared_distance(point, centres_[cluster]);
      if (distance < least) {
        best = cluster;
        least = distance;
      }
    }
    return best;
  }

  Centres centres_;
  Centres sums_;
  std::vector<std::size_t> counts_;
};

}  // namespace kmeans
