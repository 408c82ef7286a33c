// How much later Job::stage returns than caching the same records with no checkpoint.
//
//     stage_bench [ROWS [DIRECTORY]]
#include <colstash/colstash.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <ranges>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

struct Person {
  std::string id;
  std::int32_t age;
};
COLSTASH_RECORD(Person, id, age)

constexpr int kRounds = 9;
constexpr std::size_t kPartitions = 16;

using Clock = std::chrono::steady_clock;

std::int32_t age_of(std::uint64_t row) {
  std::uint64_t bits = (row + 1) * 0x9E3779B97F4A7C15U;
  bits = (bits ^ (bits >> 31)) * 0xBF58476D1CE4E5B9U;
  return static_cast<std::int32_t>(bits >> 33);
}

// Made as they are read, so that the source costs as little as a source can.
class People {
 public:
  struct Iterator {
    using value_type = Person;
    using difference_type = std::ptrdiff_t;

    Person operator*() const { return {"id-" + std::to_string(row), age_of(row)}; }
    Iterator& operator++() {
      ++row;
      return *this;
    }
    Iterator operator++(int) { return {row++}; }
    bool operator==(const Iterator& other) const = default;

    std::uint64_t row = 0;
  };

  People(std::uint64_t rows, std::size_t partition, std::size_t partitions)
      : begin_{rows * partition / partitions}, end_{rows * (partition + 1) / partitions} {}

  Iterator begin() const { return begin_; }
  Iterator end() const { return end_; }

 private:
  Iterator begin_;
  Iterator end_;
};

double milliseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

class Comparison {
 public:
  Comparison(std::uint64_t rows, std::string directory, bool partitioned, std::size_t threads)
      : rows_(rows),
        directory_(std::move(directory)),
        partitioned_(partitioned),
        threads_(threads) {
    for (std::uint64_t row = 0; row < rows; ++row) {
      total_age_ += age_of(row);
    }
  }

  void run() {
    for (int round = 0; round < kRounds; ++round) {
      time_plain();
      time_stage();
      time_resume();
      ratios_.push_back(returned_.back() / plain_.back());
    }
    std::printf("%-14s %7zu %9.1f %9.1f %6.2fx %9.1f %9.1f\n",
                partitioned_ ? "16 partitions" : "one stream", threads_, median(plain_),
                median(returned_), median(ratios_), median(durable_), median(resumed_));
  }

 private:
  auto partitions() const {
    return [this](std::size_t partition) { return People(rows_, partition, kPartitions); };
  }

  colstash::Dataset stage(colstash::Job& job) const {
    return partitioned_ ? job.stage("people", kPartitions, partitions())
                        : job.stage("people", [this] { return People(rows_, 0, 1); });
  }

  void time_plain() {
    colstash::Store store({.threads = threads_});
    const auto start = Clock::now();
    const colstash::Dataset people =
        partitioned_ ? store.dataset<Person>("people", kPartitions, partitions())
                     : store.persist("people", People(rows_, 0, 1));
    people.count();
    plain_.push_back(milliseconds_since(start));
    check(people);
  }

  void time_stage() {
    colstash::Store store({.threads = threads_});
    colstash::Job job = store.job(directory_, "stage-bench");
    const auto start = Clock::now();
    const colstash::Dataset people = stage(job);
    people.count();
    returned_.push_back(milliseconds_since(start));
    job.wait();
    durable_.push_back(milliseconds_since(start));
    check(people);
  }

  void time_resume() {
    colstash::Store store({.threads = threads_});
    colstash::Job job = store.job(directory_, "stage-bench");
    const auto start = Clock::now();
    const colstash::Dataset people = stage(job);
    resumed_.push_back(milliseconds_since(start));
    check(people);
    job.succeed();
  }

  void check(const colstash::Dataset& people) const {
    if (people.count() != rows_ || people.sum("age") != colstash::Scalar(total_age_)) {
      throw std::runtime_error("the dataset does not hold the records that it was given");
    }
  }

  std::uint64_t rows_;
  std::string directory_;
  bool partitioned_;
  std::size_t threads_;
  std::int64_t total_age_ = 0;
  std::vector<double> plain_;
  std::vector<double> returned_;
  std::vector<double> ratios_;
  std::vector<double> durable_;
  std::vector<double> resumed_;
};

std::uint64_t parse_rows(const std::string& text) {
  const bool digits = !text.empty() && text.find_first_not_of("0123456789") == std::string::npos;
  return digits && text.size() < 10 ? std::stoull(text) : 0;
}

}  // namespace

int main(int argc, char** argv) {
  const std::uint64_t rows = argc > 1 ? parse_rows(argv[1]) : 10'000'000;
  if (rows == 0 || argc > 3) {
    std::fputs("usage: stage_bench [ROWS [DIRECTORY]], with ROWS from 1 to 999999999\n", stderr);
    return 2;
  }
  try {
    const std::string directory = argc > 2 ? argv[2] : std::filesystem::temp_directory_path();
    // What an interrupted run left would be loaded, and not computed.
    colstash::Store().job(directory, "stage-bench").succeed();

    std::printf("%s Person rows, checkpoints in %s; medians of %d rounds, in ms\n",
                std::to_string(rows).c_str(), directory.c_str(), kRounds);
    std::printf("%-14s %7s %9s %9s %7s %9s %9s\n", "", "threads", "plain", "stage", "ratio",
                "durable", "resume");
    Comparison(rows, directory, false, 2).run();
    Comparison(rows, directory, true, 2).run();
    // This store has no background thread, so its stage returns only once it is saved.
    Comparison(rows, directory, false, 1).run();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "stage_bench: %s\n", error.what());
    return 1;
  }
  return 0;
}
