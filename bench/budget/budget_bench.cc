// Shows that the budget holds. Usage: budget_bench [footprint|loops|threads|blocks|all] [LIMIT]
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <functional>
#include <stdexcept>
#include <string>

#include "colstash/memory.h"
#include "figures.h"

namespace budget {

double status_bytes(const std::string& label) {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != label) {
  }
  double kibibytes = 0;
  require(static_cast<bool>(status >> kibibytes), "reading " + label);
  return kibibytes * 1024;
}

void require(bool right, const std::string& what) {
  if (!right) {
    throw std::runtime_error(what + " went wrong");
  }
}

}  // namespace budget

namespace {

// Each part gets a process of its own, so that its resident memory owes nothing to the others.
bool run_apart(const std::function<void()>& part) {
  static_cast<void>(std::fflush(stdout));
  const pid_t child = fork();
  if (child == 0) {
    int status = 0;
    try {
      part();
    } catch (const std::exception& error) {
      static_cast<void>(std::fprintf(stderr, "budget_bench: %s\n", error.what()));
      status = 1;
    }
    static_cast<void>(std::fflush(stdout));
    _exit(status);
  }
  int status = 1;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

int run(const std::string& part, std::uint64_t limit) {
  int parts = 0;
  const auto wanted = [&](const char* name) {
    return (part == name || part == "all") && ++parts > 0;
  };
  bool right = true;
  if (wanted("footprint")) {
    std::printf("Ten times a limit of %.0f MiB; resident memory may grow by %.1f MiB\n",
                static_cast<double>(limit) / budget::kMiB,
                (1.1 * static_cast<double>(limit) / budget::kMiB) + 32);
    std::printf("%-10s%14s%14s%18s%18s\n", "MiB", "charged peak", "overdraft", "resident growth",
                "after removal");
    for (const std::string& name : colstash::allocator_names()) {
      right = run_apart([&] { budget::measure_footprint(name, limit); }) && right;
    }
  }
  if (wanted("loops")) {
    right = run_apart([&] { budget::measure_loops(limit); }) && right;
  }
  if (wanted("threads")) {
    right = run_apart(budget::measure_threads) && right;
  }
  if (wanted("blocks")) {
    right = run_apart(budget::measure_tiny_blocks) && right;
  }
  if (parts == 0) {
    throw std::invalid_argument("usage: budget_bench [footprint|loops|threads|blocks|all] [LIMIT]");
  }
  return right ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(argc > 1 ? argv[1] : "all", colstash::parse_size(argc > 2 ? argv[2] : "128MiB"));
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
    return 2;
  }
}
