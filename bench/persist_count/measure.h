// Timing each contender, and checking its answers against the source's.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "contender.h"
#include "plan.h"

namespace persist_count {

/// Times are in seconds.
struct Figures {
  double first_count = 0;
  double later_count = 0;
  double rebuild = 0;
  double sum = 0;
  std::uint64_t bytes = 0;
  std::uint64_t peak_resident_bytes = 0;
  std::uint64_t blocks_not_in_memory = 0;
};

struct Entry {
  std::string_view key;
  std::string_view title;
  MakeContender* make;
  /// The best of each time. Unset for a baseline that would not fit.
  std::optional<Figures> figures{};
  std::uint64_t estimated_bytes = 0;  ///< Baselines only.
};

struct Results {
  double source_seconds = 0;
  std::uint64_t checksum = 0;
  std::array<Entry, 6> entries{{
      {"colstash", "colstash", make_colstash},
      {"std_vector", "std::vector", make_std_vector},
      {"cereal", "cereal", make_cereal},
      {"named_rows", "rows, class name", make_named_rows},
      {"numbered_rows", "rows, class number", make_numbered_rows},
      {"plain_columns", "plain columns", make_plain_columns},
  }};

  const Entry& colstash() const { return entries.front(); }
  const Entry& plain_columns() const { return entries.back(); }
};

/// Throws if a contender's count, sum or checksum differs from the source's.
Results measure(const Plan& plan);

}  // namespace persist_count
