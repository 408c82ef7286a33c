// Watching and cancelling long calls.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

namespace colstash {

/// A flag that any thread may raise. Copies share it.
class CancelToken {
 public:
  void cancel() const noexcept { *raised_ = true; }
  bool cancelled() const noexcept { return *raised_; }

 private:
  std::shared_ptr<std::atomic<bool>> raised_ = std::make_shared<std::atomic<bool>>(false);
};

/// How far a call has got.
struct Progress {
  std::uint64_t rows = 0;           ///< Written or read so far.
  std::uint64_t bytes = 0;          ///< Those rows, encoded.
  std::size_t partitions_done = 0;  ///< Finished so far.
  std::size_t partitions = 0;       ///< In all, or 0 if that is not known.
};

/// Given to a call that may take long. A call that is stopped leaves nothing half made or reserved;
/// partitions that it had finished computing stay cached.
struct Control {
  /// Once it is raised, the call throws ErrorCode::cancelled.
  std::optional<CancelToken> cancel{};
  /// Runs on the calling thread, under no lock: for each chunk written, for each partition, and
  /// twenty times a second while waiting for other threads. What it throws stops the call, and
  /// passes through.
  std::function<void(const Progress&)> on_progress{};
};

}  // namespace colstash
