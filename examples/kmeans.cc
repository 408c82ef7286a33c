// K-means over cached vectors. Each pass reads them where they lie in the cache, and builds none.
#include "kmeans.h"

#include <colstash/colstash.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <exception>
#include <random>
#include <vector>

namespace {

constexpr std::size_t kPartitions = 4;
constexpr std::size_t kPointsInPartition = 25'000;
constexpr std::size_t kDimension = 20;
constexpr std::size_t kClusters = 5;
constexpr int kMostPasses = 50;

// What training should find: each cluster lies along an axis of its own.
std::vector<double> true_centre(std::size_t cluster) {
  std::vector<double> centre(kDimension);
  centre[cluster] = 10;
  return centre;
}

// Stands for reading and parsing a file. It runs once, unless the partition is lost.
std::vector<colstash::DenseVector> load_points(std::size_t partition) {
  std::mt19937_64 random(partition);
  std::normal_distribution<double> noise;
  std::vector<colstash::DenseVector> points;
  points.reserve(kPointsInPartition);
  for (std::size_t row = 0; row < kPointsInPartition; ++row) {
    points.push_back({true_centre(random() % kClusters)});
    for (double& value : points.back().values) {
      value += noise(random);
    }
  }
  return points;
}

double distance_to_nearest(std::span<const double> point, const kmeans::Centres& centres) {
  double least = std::numeric_limits<double>::infinity();
  for (const std::vector<double>& centre : centres) {
    least = std::min(least, kmeans::squared_distance(point, centre));
  }
  return std::sqrt(least);
}

// Each is the point that lies furthest from those chosen before it.
kmeans::Centres first_centres(const colstash::DatasetOf<colstash::DenseVector>& points) {
  kmeans::Centres centres;
  while (centres.size() < kClusters) {
    std::vector<double> furthest;
    double greatest = -1;
    for (const colstash::DenseVector& point : points.records()) {
      if (const double distance = distance_to_nearest(point.values, centres); distance > greatest) {
        furthest = point.values;
        greatest = distance;
      }
    }
    centres.push_back(std::move(furthest));
  }
  return centres;
}

kmeans::Centres train(const colstash::Dataset& points, kmeans::Centres centres) {
  for (int passes = 1; passes <= kMostPasses; ++passes) {
    kmeans::Pass pass(centres);
    for (const colstash::DenseVectors& batch : points.column<colstash::DenseVector>("value")) {
      pass.add(batch);
    }
    if (pass.means() == centres) {
      std::printf("settled in %d passes\n", passes);
      break;
    }
    centres = pass.means();
  }
  return centres;
}

bool finds_the_true_centres() {
  colstash::Store store({.memory_limit = 256 << 20});
  const auto points = store.dataset<colstash::DenseVector>("points", kPartitions, load_points);
  const kmeans::Centres centres = train(points, first_centres(points));

  double worst = 0;
  for (std::size_t cluster = 0; cluster < kClusters; ++cluster) {
    worst = std::max(worst, distance_to_nearest(true_centre(cluster), centres));
  }
  std::printf("every true centre is within %.3f of one that was found\n", worst);
  return worst < 0.1;
}

}  // namespace

int main() {
  try {
    return finds_the_true_centres() ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "kmeans: %s\n", error.what());
    return 1;
  }
}
