// What a fork does to the store: who this process is, and what a child may rely on.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <mutex>

namespace colstash::detail {

/// As getpid(), with no system call.
pid_t this_process() noexcept;

/// How many times this process has forked, since colstash was first used.
std::uint64_t forks_so_far() noexcept;

/// While this lives, a fork waits for the mutex. So a child finds it free, and what it guards
/// whole. Its holder must never wait for anything that a forking thread may hold.
class HeldAcrossForks {
 public:
  explicit HeldAcrossForks(std::mutex& mutex);
  HeldAcrossForks(const HeldAcrossForks&) = delete;
  HeldAcrossForks& operator=(const HeldAcrossForks&) = delete;
  ~HeldAcrossForks();

 private:
  std::mutex& mutex_;
};

}  // namespace colstash::detail
