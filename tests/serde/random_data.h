// Seeded random schemas of every layout, and rows for them.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <random>
#include <string>

#include "colstash/column.h"

namespace colstash::test {

/// Must outlive the writers that it fills, whose dictionaries point into it.
class RandomData {
 public:
  explicit RandomData(std::uint64_t seed) : random_(seed) {}

  std::size_t below(std::size_t limit) { return random_() % limit; }
  Field make_field(std::string name, int depth);

  /// Adds one row, and returns what row_text() should say of it.
  std::string push_row(Column& column);

 private:
  std::string push_value(Column& column, bool null);
  std::string push_number(Column& column);
  std::string push_list(Column& column, bool null);
  std::string push_index(Column& column);

  struct Entries {
    std::shared_ptr<const Column> column;
    std::vector<std::string> texts;
  };

  std::mt19937_64 random_;
  std::map<const Field*, Entries> dictionaries_;
};

}  // namespace colstash::test
