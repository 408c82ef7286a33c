// persist-count: the benchmark of SPARK-22367, for colstash, two peers and three baselines.
#include <CLI/CLI.hpp>
#include <cstdint>
#include <cstdio>
#include <optional>
#include <stdexcept>
#include <string>

#include "colstash/store.h"
#include "colstash/version.h"
#include "isolate.h"
#include "measure.h"
#include "plan.h"
#include "report.h"

namespace persist_count {
namespace {

struct Arguments {
  Plan plan;
  std::optional<std::int64_t> rows;
  std::optional<std::size_t> rounds;
  std::optional<std::string> memory;
  std::string level = "memory_and_disk";
  bool json = false;
};

void declare_options(CLI::App& app, Arguments& arguments) {
  Plan& plan = arguments.plan;
  plan.allocator = colstash::default_allocator()->name();
  app.option_defaults()->always_capture_default();
  app.add_option("--workload", plan.workload, "The records to store")
      ->check(CLI::IsMember({"person", "vectors", "mixed"}));
  app.add_option("--rows", arguments.rows, "By default 10 million, or 2 million vectors")
      ->check(CLI::Range(std::int64_t{1}, std::int64_t{1'000'000'000'000}));
  app.add_option("--threads", plan.threads, "Threads for every pass")->check(CLI::Range(1, 1024));
  app.add_option("--memory", arguments.memory,
                 "The memory limit, such as 2GiB; baselines that need more are skipped")
      ->type_name("SIZE");
  app.add_option("--level", arguments.level, "memory_only, memory_and_disk or disk_only")
      ->type_name("LEVEL");
  app.add_option("--allocator", plan.allocator, "pages, mimalloc or jemalloc")->type_name("NAME");
  app.add_option("--rounds", arguments.rounds,
                 "Report the best of this many; by default 3, or 1 above 100 million rows")
      ->check(CLI::Range(1, 1000));
  app.add_option("--save", plan.save_directory, "Save colstash's dataset here")->type_name("DIR");
  app.add_flag("--json", arguments.json, "Print JSON instead of a table");
  app.set_version_flag("--version", "colstash " COLSTASH_VERSION);
}

Plan make_plan(const Arguments& arguments) {
  Plan plan = arguments.plan;
  plan.rows.end = arguments.rows.value_or(plan.workload == "vectors" ? 2'000'000 : 10'000'000);
  plan.rounds = arguments.rounds.value_or(plan.rows.size() > 100'000'000 ? 1 : 3);
  plan.level = colstash::parse_level(arguments.level);
  const std::uint64_t asked = arguments.memory ? colstash::parse_size(*arguments.memory) : 0;
  if (arguments.memory && asked == 0) {
    throw colstash::Error(colstash::ErrorCode::invalid_argument, "--memory must be more than 0");
  }
  // The store knows the default limit, and refuses options that it cannot work with.
  plan.memory_limit = colstash::Store({.memory_limit = asked,
                                       .threads = 1,
                                       .allocator = colstash::make_allocator(plan.allocator)})
                          .memory_limit();
  return plan;
}

void run(const Arguments& arguments) {
  const Plan plan = make_plan(arguments);
  const Results results = measure(plan);
  (arguments.json ? print_json : print_table)(plan, results);
  if (std::fflush(stdout) != 0) {
    throw std::runtime_error("cannot write the results");
  }
}

}  // namespace
}  // namespace persist_count

int main(int argc, char** argv) {
  int usage_status = 0;
  const int status = persist_count::exit_status_of([&] {
    CLI::App app("Persists generated records, then counts, rebuilds and sums them.",
                 "persist-count");
    persist_count::Arguments arguments;
    persist_count::declare_options(app, arguments);
    try {
      app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      usage_status = app.exit(error) == 0 ? 0 : persist_count::kBadUsage;
      return;
    }
    persist_count::run(arguments);
  });
  return status != 0 ? status : usage_status;
}
