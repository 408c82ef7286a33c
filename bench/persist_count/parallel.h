// Running a task for each partition.
#pragma once

#include <cstddef>
#include <functional>

#include "plan.h"

namespace persist_count {

/// Uses the plan's threads, the caller's among them. Rethrows a task's exception.
void for_each_partition(const Plan& plan, const std::function<void(std::size_t)>& task);

}  // namespace persist_count
