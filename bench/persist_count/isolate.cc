#include "isolate.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <system_error>

#include "colstash/error.h"

namespace persist_count {
namespace {

void require(bool succeeded, const char* action) {
  if (!succeeded) {
    throw std::system_error(errno, std::generic_category(), action);
  }
}

bool is_misuse(const std::exception& failure) {
  const auto* error = dynamic_cast<const colstash::Error*>(&failure);
  return error != nullptr && (error->code() == colstash::ErrorCode::invalid_argument ||
                              error->code() == colstash::ErrorCode::unsupported ||
                              error->code() == colstash::ErrorCode::already_exists);
}

}  // namespace

int exit_status_of(const std::function<void()>& task) {
  try {
    task();
    return 0;
  } catch (const ChildFailed& failed) {
    return failed.status;
  } catch (const std::exception& failure) {
    fmt::print(stderr, "persist-count: {}\n", failure.what());
    return is_misuse(failure) ? kBadUsage : kBadData;
  }
}

void run_isolated(std::span<std::byte> result, const std::function<void()>& task) {
  void* mapping =
      mmap(nullptr, result.size(), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  require(mapping != MAP_FAILED, "cannot map memory");
  const auto unmap = [&](void* memory) { munmap(memory, result.size()); };
  const std::unique_ptr<void, decltype(unmap)> shared(mapping, unmap);

  std::fflush(nullptr);
  const pid_t child = fork();
  require(child >= 0, "cannot fork");
  if (child == 0) {
    const int status = exit_status_of(task);
    std::memcpy(shared.get(), result.data(), result.size());
    std::_Exit(status);
  }

  int status = 0;
  require(waitpid(child, &status, 0) == child, "cannot wait for a measurement");
  if (WIFSIGNALED(status)) {
    throw std::runtime_error(fmt::format("a measurement was ended by signal {}", WTERMSIG(status)));
  }
  if (WEXITSTATUS(status) != 0) {
    throw ChildFailed{WEXITSTATUS(status)};
  }
  std::memcpy(result.data(), shared.get(), result.size());
}

}  // namespace persist_count
