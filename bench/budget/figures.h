// The parts of the budget benchmark. Each prints its figures, and throws if it reads a wrong
// answer.
#pragma once

#include <cstdint>
#include <string>

namespace budget {

inline constexpr double kMiB = 1 << 20;

/// Persists and scans ten times `limit`, then removes everything from another thread.
void measure_footprint(const std::string& allocator, std::uint64_t limit);
/// Loops over twice `limit`.
void measure_loops(std::uint64_t limit);
void measure_threads();
void measure_tiny_blocks();

/// A figure from /proc/self/status, such as "VmRSS:", in bytes.
double status_bytes(const std::string& label);
void require(bool right, const std::string& what);

/// A well-mixed function of `number`, so that any row can be made again to check it.
inline std::uint64_t scramble(std::uint64_t number) {
  number = (number ^ (number >> 30)) * 0xbf58476d1ce4e5b9 + 0x9e3779b97f4a7c15;
  number = (number ^ (number >> 27)) * 0x94d049bb133111eb;
  return number ^ (number >> 31);
}

}  // namespace budget
