#include "measure.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <span>
#include <stdexcept>
#include <vector>

#include "isolate.h"
#include "parallel.h"

namespace persist_count {
namespace {

struct Answers {
  std::uint64_t checksum = 0;
  Sum sum = 0;
};

template <class Task>
auto timed(double& seconds, const Task& task) {
  const auto start = std::chrono::steady_clock::now();
  const auto result = task();
  seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return result;
}

template <class Result>
std::vector<Result> by_partition(const Plan& plan, Contender& contender,
                                 Result (Contender::*pass)(std::size_t)) {
  std::vector<Result> results(plan.partitions());
  for_each_partition(plan, [&](std::size_t index) { results[index] = (contender.*pass)(index); });
  return results;
}

template <class Result>
Result total(const Plan& plan, Contender& contender, Result (Contender::*pass)(std::size_t)) {
  const std::vector<Result> results = by_partition(plan, contender, pass);
  return std::accumulate(results.begin(), results.end(), Result{0});
}

std::uint64_t checksum_of(const Plan& plan, Contender& contender) {
  Checksum checksum;
  for (const std::uint64_t partition : by_partition(plan, contender, &Contender::checksum)) {
    checksum.add(partition);
  }
  return checksum.value();
}

std::uint64_t peak_resident_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<std::uint64_t>(usage.ru_maxrss) * 1024;
}

template <class Value>
void expect(const Entry& entry, std::string_view what, Value actual, Value expected,
            Value tolerance = 0) {
  if (!(std::max(actual, expected) - std::min(actual, expected) <= tolerance)) {
    throw std::runtime_error(fmt::format("{}: the {} is {}, but the source's is {}", entry.title,
                                         what, actual, expected));
  }
}

// The passes that take no part in any time run in the first round only.
Figures run_passes(const Plan& plan, const Entry& entry, const Answers& answers, bool first_round) {
  const std::unique_ptr<Contender> contender = entry.make(plan);
  const std::uint64_t rows = plan.rows.size();
  const auto count = [&] { return contender->count(); };
  const auto rebuild = [&] { return total(plan, *contender, &Contender::rebuild); };
  const auto sum = [&] { return total(plan, *contender, &Contender::sum); };
  // Doubles are added in different orders. Integers must agree exactly.
  const Sum rounding = plan.workload == "vectors" ? answers.sum * 1e-10L : 0;

  Figures figures;
  expect(entry, "first count", timed(figures.first_count, count), rows);
  expect(entry, "later count", timed(figures.later_count, count), rows);
  expect(entry, "number of records", timed(figures.rebuild, rebuild), rows);
  expect(entry, "sum", timed(figures.sum, sum), answers.sum, rounding);
  if (first_round) {
    figures.blocks_not_in_memory = contender->blocks_not_in_memory();
    expect(entry, "checksum", checksum_of(plan, *contender), answers.checksum);
    figures.bytes = total(plan, *contender, &Contender::bytes);
    if (!plan.save_directory.empty()) {
      contender->save(plan.save_directory);
    }
  }
  figures.peak_resident_bytes = peak_resident_bytes();
  return figures;
}

template <class Task>
auto isolated(const Task& task) {
  decltype(task()) result{};
  run_isolated(std::as_writable_bytes(std::span(&result, 1)), [&] { result = task(); });
  return result;
}

// From the last rows, whose ids are the longest.
std::uint64_t estimate_bytes(const Plan& plan, const Entry& entry) {
  Plan sample = plan;
  sample.threads = 1;
  sample.rows.begin = plan.rows.end - std::min<std::uint64_t>(plan.rows.size(), 1000);
  const std::unique_ptr<Contender> contender = entry.make(sample);
  const std::uint64_t rows = contender->count();
  return contender->bytes(0) * plan.rows.size() / rows;
}

void keep_best(std::optional<Figures>& best, const Figures& round) {
  if (!best) {
    best = round;
  }
  for (const auto time :
       {&Figures::first_count, &Figures::later_count, &Figures::rebuild, &Figures::sum}) {
    (*best).*time = std::min((*best).*time, round.*time);
  }
  best->peak_resident_bytes = std::max(best->peak_resident_bytes, round.peak_resident_bytes);
}

// Leaves the cursor at the start of the line, so that whatever comes next overwrites it.
void show_progress(std::string_view text) {
  if (isatty(STDERR_FILENO) != 0) {
    fmt::print(stderr, "\033[K{}\r", text);
  }
}

}  // namespace

Results measure(const Plan& plan) {
  Results results;
  for (Entry& baseline : std::span(results.entries).subspan(1)) {
    baseline.estimated_bytes = estimate_bytes(plan, baseline);
  }
  show_progress("checksum of the source");
  const std::unique_ptr<Contender> source = make_source(plan);
  const Answers answers = isolated(
      [&] { return Answers{checksum_of(plan, *source), total(plan, *source, &Contender::sum)}; });
  results.checksum = answers.checksum;

  for (std::size_t round = 0; round < plan.rounds; ++round) {
    const std::string stage = fmt::format("round {} of {}: ", round + 1, plan.rounds);
    show_progress(stage + "the source alone");
    const double seconds = isolated([&] {
      double elapsed = 0;
      timed(elapsed, [&] { return total(plan, *source, &Contender::rebuild); });
      return elapsed;
    });
    results.source_seconds = round == 0 ? seconds : std::min(results.source_seconds, seconds);

    for (Entry& entry : results.entries) {
      if (entry.estimated_bytes <= plan.memory_limit) {
        show_progress(stage + std::string(entry.title));
        keep_best(entry.figures,
                  isolated([&] { return run_passes(plan, entry, answers, round == 0); }));
      }
    }
  }
  show_progress("");
  return results;
}

}  // namespace persist_count
