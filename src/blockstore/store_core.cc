#include "blockstore/store_core.h"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <limits>
#include <thread>
#include <utility>

#include "colstash/file_system.h"

namespace colstash::detail {
namespace {

// Every call on a store asks this several times, and getpid() is a system call.
pid_t this_process() noexcept {
  static std::atomic<pid_t> cached = getpid();
  static const bool kFollowsForks =
      pthread_atfork(nullptr, nullptr, [] { cached = getpid(); }) == 0;
  return kFollowsForks ? cached.load() : getpid();
}

std::size_t usable_cores() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    return static_cast<std::size_t>(CPU_COUNT(&allowed));
  }
#endif
  return std::max(1U, std::thread::hardware_concurrency());
}

void print_warning(std::string_view text) {
  static_cast<void>(std::fputs(message("colstash: ", text, "\n").c_str(), stderr));
}

StoreOptions with_defaults(StoreOptions options) {
  if (!(options.protected_share >= 0) || options.protected_share > 1) {
    fail(ErrorCode::invalid_argument, "protected_share must be from 0 to 1, not ",
         options.protected_share);
  }
  if (options.memory_limit == 0) {
    options.memory_limit =
        options.memory_manager ? std::numeric_limits<std::uint64_t>::max() : default_memory_limit();
  }
  if (options.threads == 0) {
    options.threads = usable_cores();
  }
  if (!options.allocator) {
    options.allocator = default_allocator();
  }
  if (!options.on_warning) {
    options.on_warning = print_warning;
  }
  if (!options.file_system) {
    options.file_system = posix_file_system();
  }
  return options;
}

}  // namespace

StoreCore::StoreCore(StoreOptions options)
    : options_(with_defaults(std::move(options))),
      process_(this_process()),
      ledger_(std::make_shared<Ledger>(options_.memory_limit, options_.memory_manager)),
      events_([this](std::string_view text) { warn(text); }),
      workers_(options_.threads, computations_),
      background_(options_.threads > 1),
      // Only writes warn, and they keep the store alive.
      spill_directory_(SpillOptions{.directory = options_.spill_dir,
                                    .limit = options_.disk_limit,
                                    .file_system = options_.file_system,
                                    .warn = [this](const std::string& text) { warn(text); }}) {}

SpillDirectory StoreCore::spill_directory() const {
  const std::lock_guard lock(spill_mutex_);
  if (!spill_directory_) {
    fail_closed();
  }
  return *spill_directory_;
}

Memory StoreCore::reader_memory() {
  return {std::shared_ptr<MemoryManager>(shared_from_this(), &reader_memory_), options_.allocator};
}

bool StoreCore::forked() const noexcept {
  return this_process() != process_;
}

void StoreCore::check_open() const {
  if (forked()) {
    fail(ErrorCode::closed,
         "the store belongs to the parent of this forked process; make a new store here");
  }
  if (closed_) {
    fail_closed();
  }
}

void StoreCore::close() {
  if (forked()) {
    // Its threads and locks are the parent's, so it must never be destroyed here.
    static_cast<void>(new std::shared_ptr<StoreCore>(shared_from_this()));  // NOLINT
    return;
  }
  background_.finish();
  closed_ = true;
  events_.remove_all();
  // Taken only now: a task or a listener that the steps above wait for may itself call this.
  const std::lock_guard closing(close_mutex_);
  index_.close();
  std::optional<SpillDirectory> directory;
  {
    const std::lock_guard lock(spill_mutex_);
    directory.swap(spill_directory_);
  }
  options_.allocator->trim();
  default_allocator()->trim();  // which exported batches come from
}

void StoreCore::warn(std::string_view text) const noexcept {
  try {
    options_.on_warning(text);
  } catch (...) {  // NOLINT(bugprone-empty-catch): there is nobody left to tell
  }
}

void StoreCore::note_spill(const std::string& trouble) {
  if (!spills_failing_.exchange(!trouble.empty()) && !trouble.empty() && !closed_) {
    warn(trouble + "; the block stays in memory");
  }
}

}  // namespace colstash::detail
