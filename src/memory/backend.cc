#include "memory/backend.h"

#include <pthread.h>

namespace colstash::detail {

std::mutex& allocator_mutex() noexcept {
  static std::mutex mutex;
  [[maybe_unused]] static const int registered =
      ::pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, [] { mutex.unlock(); });
  return mutex;
}

}  // namespace colstash::detail
