// How much memory this process may use.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace colstash::detail {

/// The tightest limit of the process's control groups and their ancestors, of version 1 or 2.
/// `membership` is the path of /proc/self/cgroup, and `mount` that of /sys/fs/cgroup.
std::optional<std::uint64_t> cgroup_memory_limit(const std::string& membership,
                                                 const std::string& mount);

}  // namespace colstash::detail
