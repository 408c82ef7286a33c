// Writing records to a block with no store, and reading them back.
#pragma once

#include <gtest/gtest.h>

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "colstash/records.h"

namespace colstash {

/// Chunks are tiny by default, so that a few records span several.
template <class Range>
Block block_of(const Range& records, std::size_t chunk_rows = 3) {
  using Record = typename Range::value_type;
  BlockWriter writer(schema_of<Record>(), {}, {.rows = chunk_rows});
  for (const Record& record : records) {
    EXPECT_TRUE(writer.append(record));
  }
  return writer.finish().value();
}

template <class T>
std::vector<T> collect(RecordRange<T> range) {
  std::vector<T> records;
  for (T& record : range) {
    records.push_back(std::move(record));
  }
  return records;
}

template <class T>
std::vector<T> read_all(const Block& block) {
  return collect(block.records<T>());
}

/// Leaves each record in place, so that whatever the next one fails to overwrite is noticed.
template <class T>
void expect_records(const Block& block, const std::vector<T>& expected) {
  std::size_t row = 0;
  for (const T& record : block.records<T>()) {
    ASSERT_LT(row, expected.size());
    EXPECT_TRUE(record == expected[row]) << "row " << row << " of " << type_text(block.schema());
    ++row;
  }
  EXPECT_EQ(row, expected.size());
}

template <class T>
void expect_round_trip(const std::vector<T>& records) {
  expect_records(block_of(records), records);
}

template <class Action>
void expect_error(ErrorCode code, std::initializer_list<std::string_view> words, Action action) {
  try {
    action();
    ADD_FAILURE() << "nothing was thrown";
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), code) << error.what();
    for (const std::string_view word : words) {
      EXPECT_NE(std::string_view(error.what()).find(word), std::string_view::npos)
          << "'" << word << "' is not in: " << error.what();
    }
  }
}

template <class T>
void expect_unreadable(const Block& block, std::initializer_list<std::string_view> words) {
  expect_error(ErrorCode::type_mismatch, words, [&] { read_all<T>(block); });
}

struct Person {
  std::string id;
  std::int32_t age = 0;

  bool operator==(const Person& other) const = default;
};
COLSTASH_RECORD(Person, id, age)

inline std::vector<Person> people(std::int32_t count) {
  std::vector<Person> records;
  records.reserve(count);
  for (std::int32_t i = 0; i < count; ++i) {
    records.push_back({"id-" + std::to_string(i), i});
  }
  return records;
}

}  // namespace colstash
