// One pass of K-means over cached vectors, against the same pass over a plain array.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <exception>
#include <limits>
#include <nlohmann/json.hpp>
#include <random>
#include <ranges>
#include <stdexcept>
#include <vector>

#include "colstash/colstash.h"
#include "kmeans.h"

namespace {

struct Options {
  std::size_t rows = 1'000'000;
  std::size_t dimension = 20;
  std::size_t clusters = 10;
  std::size_t rounds = 7;
  bool json = false;
};

struct Figures {
  double plain_seconds = std::numeric_limits<double>::infinity();
  double cached_seconds = std::numeric_limits<double>::infinity();
  double bytes_per_row = 0;

  double ratio() const { return cached_seconds / plain_seconds; }
};

// Points around random centres.
std::vector<double> generate(const Options& options) {
  std::mt19937_64 random(1);  // NOLINT(cert-msc51-cpp): every run measures the same points
  std::uniform_real_distribution<double> uniform(-1, 1);
  std::vector<double> centres(options.clusters * options.dimension);
  std::ranges::generate(centres, [&] { return 10 * uniform(random); });
  std::vector<double> values;
  values.reserve(options.rows * options.dimension);
  for (std::size_t row = 0; row < options.rows; ++row) {
    const std::size_t first = random() % options.clusters * options.dimension;
    for (std::size_t i = 0; i < options.dimension; ++i) {
      values.push_back(centres[first + i] + uniform(random));
    }
  }
  return values;
}

// Both sides run this one copy of the arithmetic.
[[gnu::noinline]] void add(kmeans::Pass& pass, const colstash::DenseVectors& points) {
  pass.add(points);
}

template <class Feed>
kmeans::Centres timed_pass(const kmeans::Centres& centres, double& best_seconds, const Feed& feed) {
  kmeans::Pass pass(centres);
  const auto start = std::chrono::steady_clock::now();
  feed(pass);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  best_seconds = std::min(best_seconds, elapsed.count());
  return pass.means();
}

Figures measure(const Options& options, const std::vector<double>& values) {
  const colstash::DenseVectors plain{options.rows, options.dimension, values};
  const auto vector_at = [&](std::size_t row) {
    return colstash::DenseVector{{plain[row].begin(), plain[row].end()}};
  };
  colstash::Store store({.threads = 1});
  const colstash::Dataset cached = store.persist(
      "points", std::views::iota(std::size_t{0}, options.rows) | std::views::transform(vector_at));
  kmeans::Centres centres;
  for (std::size_t cluster = 0; cluster < options.clusters; ++cluster) {
    centres.push_back(vector_at(cluster % options.rows).values);
  }

  Figures figures;
  figures.bytes_per_row = static_cast<double>(cached.bytes()) / static_cast<double>(options.rows);
  for (std::size_t round = 0; round < options.rounds; ++round) {
    const kmeans::Centres expected =
        timed_pass(centres, figures.plain_seconds, [&](kmeans::Pass& pass) { add(pass, plain); });
    centres = timed_pass(centres, figures.cached_seconds, [&](kmeans::Pass& pass) {
      for (const colstash::DenseVectors& batch : cached.column<colstash::DenseVector>("value")) {
        add(pass, batch);
      }
    });
    if (centres != expected) {
      throw std::runtime_error("the cached vectors gave other centres than the plain array");
    }
  }
  return figures;
}

nlohmann::ordered_json to_json(const Figures& figures) {
  return {{"bytes_per_row", figures.bytes_per_row},
          {"plain_array_seconds", figures.plain_seconds},
          {"colstash_seconds", figures.cached_seconds},
          {"over_plain_array", figures.ratio()}};
}

void print_row(const char* title, const Figures& figures) {
  std::printf("%-20s%13.1f%17.1f%14.1f%8.2fx\n", title, figures.bytes_per_row,
              figures.plain_seconds * 1e3, figures.cached_seconds * 1e3, figures.ratio());
}

// Doubles of full precision are stored plain and lent. Rounded ones are encoded, and decoded.
void run(const Options& options) {
  std::vector<double> values = generate(options);
  const Figures precise = measure(options, values);
  for (double& value : values) {
    value = std::round(value * 100) / 100;
  }
  const Figures rounded = measure(options, values);

  if (options.json) {
    nlohmann::ordered_json report{{"rows", options.rows},
                                  {"dimension", options.dimension},
                                  {"clusters", options.clusters},
                                  {"rounds", options.rounds}};
    report.update(to_json(precise));
    report["two_decimals"] = to_json(rounded);
    std::puts(report.dump(2).c_str());
    return;
  }
  std::printf("One pass over %zu vectors of %zu doubles, for %zu clusters; best of %zu\n",
              options.rows, options.dimension, options.clusters, options.rounds);
  std::printf("%-20s%13s%17s%14s%9s\n", "", "bytes a row", "plain array, ms", "colstash, ms",
              "ratio");
  print_row("full precision", precise);
  print_row("two decimal places", rounded);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    Options options;
    CLI::App app("Times a pass of K-means over cached vectors, and over a plain array.");
    app.option_defaults()->always_capture_default();
    app.add_option("--rows", options.rows)->check(CLI::Range(1, 1'000'000'000));
    app.add_option("--dimension", options.dimension)->check(CLI::Range(1, 100'000));
    app.add_option("--clusters", options.clusters)->check(CLI::Range(1, 100'000));
    app.add_option("--rounds", options.rounds)->check(CLI::Range(1, 1000));
    app.add_flag("--json", options.json, "Print JSON instead of a table");
    try {
      app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app.exit(error) == 0 ? 0 : 2;
    }
    run(options);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "kmeans_bench: %s\n", error.what());
    return 1;
  }
}
