// Whether a store may still be used.
#pragma once

#include <sys/types.h>

#include <atomic>

namespace colstash::detail {

/// Every method may be called from any thread.
class Lifetime {
 public:
  Lifetime();

  /// Whether this is a child of the process that made the store. Its locks may then be held by
  /// threads that do not exist here, so only the ledger may be touched, and the index read.
  bool forked() const noexcept;
  bool closed() const noexcept { return ended_ || forked(); }
  /// These throw ErrorCode::closed, if forked() and if closed().
  void check_not_forked() const;
  void check_open() const;
  void end() noexcept { ended_ = true; }

 private:
  const pid_t process_;
  std::atomic<bool> ended_ = false;
};

/// Throws ErrorCode::closed.
[[noreturn]] void fail_closed();

}  // namespace colstash::detail
