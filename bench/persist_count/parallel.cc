#include "parallel.h"

#include <atomic>
#include <future>
#include <vector>

namespace persist_count {

void for_each_partition(const Plan& plan, const std::function<void(std::size_t)>& task) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t partition = next++; partition < plan.partitions(); partition = next++) {
      task(partition);
    }
  };
  std::vector<std::future<void>> helpers;
  for (std::size_t i = 1; i < plan.threads; ++i) {
    helpers.push_back(std::async(std::launch::async, work));
  }
  work();
  for (std::future<void>& helper : helpers) {
    helper.get();
  }
}

}  // namespace persist_count
