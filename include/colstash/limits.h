// The limits of a block and of a filter. Passing one throws ErrorCode::limit_exceeded.
#pragma once

#include <cstddef>

namespace colstash::limits {

/// Levels of lists, records and unions below a column.
inline constexpr std::size_t kNesting = 64;
/// Fields in a schema, nested ones included.
inline constexpr std::size_t kFields = 1'000'000;
/// Alternatives of one union, variant or class hierarchy. This is Arrow's limit.
inline constexpr std::size_t kAlternatives = 128;
/// Bytes of one string, and elements of one list. Those nested in one record count together.
inline constexpr std::size_t kValueSize = (std::size_t{1} << 31) - 1;

/// Levels of and, or and not in one condition. A chain such as `a | b | c` is one level.
inline constexpr std::size_t kConditionDepth = 256;
/// Tests in one condition. An `in` is one test, however long its list.
inline constexpr std::size_t kConditionTests = 2'000'000;

}  // namespace colstash::limits
