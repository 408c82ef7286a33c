#include "report.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <string>

namespace persist_count {
namespace {

template <class Amount>
double per_row(const Plan& plan, Amount amount) {
  return static_cast<double>(amount) / static_cast<double>(plan.rows.size());
}

std::string time_text(double seconds) {
  if (seconds >= 1) {
    return fmt::format("{:.2f} s", seconds);
  }
  return seconds >= 1e-3 ? fmt::format("{:.1f} ms", seconds * 1e3)
                         : fmt::format("{:.1f} us", seconds * 1e6);
}

std::string size_text(std::uint64_t bytes) {
  const auto size = static_cast<double>(bytes);
  return size >= 1e9 ? fmt::format("{:.2f} GB", size / 1e9) : fmt::format("{:.1f} MB", size / 1e6);
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

template <class... Cells>
void print_row(const Cells&... cells) {
  fmt::print("{:<19}{:>12}{:>15}{:>13}{:>13}{:>11}{:>11}\n", cells...);
}

void print_entry(const Plan& plan, const Entry& entry) {
  if (!entry.figures) {
    fmt::print("{:<19} skipped: about {} would not fit in the memory limit\n", entry.title,
               size_text(entry.estimated_bytes));
    return;
  }
  const Figures& figures = *entry.figures;
  print_row(entry.title, fmt::format("{:.3f}", per_row(plan, figures.bytes)),
            size_text(figures.peak_resident_bytes), time_text(figures.first_count),
            time_text(figures.later_count), time_text(figures.rebuild), time_text(figures.sum));
}

// colstash's time over that of plain columns, which must have run.
double ratio(const Results& results, double Figures::* time) {
  return results.colstash().figures.value().*time / results.plain_columns().figures.value().*time;
}

nlohmann::ordered_json entry_json(const Plan& plan, const Entry& entry) {
  if (!entry.figures) {
    return {{"skipped", true}, {"estimated_bytes", entry.estimated_bytes}};
  }
  const Figures& figures = *entry.figures;
  return {{"skipped", false},
          {"bytes", figures.bytes},
          {"bytes_per_row", per_row(plan, figures.bytes)},
          {"peak_resident_bytes", figures.peak_resident_bytes},
          {"blocks_not_in_memory", figures.blocks_not_in_memory},
          {"first_count_seconds", figures.first_count},
          {"later_count_seconds", figures.later_count},
          {"rebuild_seconds", figures.rebuild},
          {"sum_seconds", figures.sum}};
}

}  // namespace

void print_table(const Plan& plan, const Results& results) {
  fmt::print("{}: {} in {}, {}, best of {}\n", plan.workload, counted(plan.rows.size(), "row"),
             counted(plan.partitions(), "partition"), counted(plan.threads, "thread"),
             counted(plan.rounds, "round"));
  fmt::print("{}, limit {}, allocator {}\n\n", colstash::level_name(plan.level),
             size_text(plan.memory_limit), plan.allocator);

  print_row("", "bytes a row", "peak resident", "first count", "later count", "rebuild", "sum");
  fmt::print("{:<46}{:>13}\n", "the source alone", time_text(results.source_seconds));
  for (const Entry& entry : results.entries) {
    print_entry(plan, entry);
  }

  const Figures& ours = results.colstash().figures.value();
  fmt::print("\ncolstash, ns a row: first count {:.1f}, rebuild {:.1f}, sum {:.2f}\n",
             per_row(plan, ours.first_count * 1e9), per_row(plan, ours.rebuild * 1e9),
             per_row(plan, ours.sum * 1e9));
  if (results.plain_columns().figures) {
    fmt::print("Its time over plain columns: first count {:.2f}x, rebuild {:.2f}x, sum {:.2f}x\n",
               ratio(results, &Figures::first_count), ratio(results, &Figures::rebuild),
               ratio(results, &Figures::sum));
  }
  if (ours.blocks_not_in_memory != 0) {
    fmt::print("Not in memory, so read from disk or computed again: {} of {}\n",
               ours.blocks_not_in_memory, counted(plan.partitions(), "block"));
  }
  fmt::print(
      "The first count computes and stores. A later count reads only metadata, in the baselines\n"
      "too. Rebuild builds every record, and sum reads one column.\n"
      "Every count, sum and checksum ({:016x}) matches the source's.\n",
      results.checksum);
  if (!plan.save_directory.empty()) {
    fmt::print("Saved in {}\n", plan.save_directory);
  }
}

void print_json(const Plan& plan, const Results& results) {
  nlohmann::ordered_json report{{"workload", plan.workload},
                                {"rows", plan.rows.size()},
                                {"partitions", plan.partitions()},
                                {"threads", plan.threads},
                                {"rounds", plan.rounds},
                                {"level", colstash::level_name(plan.level)},
                                {"memory_limit", plan.memory_limit},
                                {"allocator", plan.allocator},
                                {"checksum", fmt::format("{:016x}", results.checksum)},
                                {"source_seconds", results.source_seconds}};
  for (const Entry& entry : results.entries) {
    report[std::string(entry.key)] = entry_json(plan, entry);
  }
  if (results.plain_columns().figures) {
    report["over_plain_columns"] = {{"first_count", ratio(results, &Figures::first_count)},
                                    {"rebuild", ratio(results, &Figures::rebuild)},
                                    {"sum", ratio(results, &Figures::sum)}};
  }
  fmt::print("{}\n", report.dump(2));
}

}  // namespace persist_count
