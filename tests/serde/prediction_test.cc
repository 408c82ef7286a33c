// Columns that follow from others are found, take little, and read back as any other does.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <random>

#include "colstash/inspect.h"
#include "serde/encodings/simd_targets.h"
#include "serde/sample_blocks.h"

// After simd_targets.h, which says which targets there are.
#include <hwy/targets.h>

namespace colstash::test {
namespace {

using detail::message;
using testing::HasSubstr;
using testing::Not;
using Row = std::size_t;

// A number below `bound` that depends only on its arguments.
std::int64_t draw(Row row, std::uint64_t stream, std::uint64_t bound) {
  std::uint64_t bits = (row + 1) * 0x9E37'79B9'7F4A'7C15 + stream * 0x1234'5678'9ABC'DEF1;
  bits = (bits ^ (bits >> 30)) * 0xBF58'476D'1CE4'E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D0'49BB'1331'11EB;
  return static_cast<std::int64_t>((bits ^ (bits >> 31)) % bound);
}

class Table {
 public:
  static constexpr std::size_t kRows = 4000;

  explicit Table(std::size_t rows = kRows) : rows_(rows) {}

  template <class T, class Value>
  Table& add(std::string name, Type type, Value value, std::function<bool(Row)> is_null = nullptr) {
    fields_.push_back(field(std::move(name), type, true));
    fills_.emplace_back([value, is_null](Column& column, Row row) {
      push(column, is_null && is_null(row) ? std::nullopt : std::optional(T(value(row))));
    });
    return *this;
  }
  Table& add(std::string name, const std::function<std::int64_t(Row)>& value,
             std::function<bool(Row)> is_null = nullptr) {
    return add<std::int64_t>(std::move(name), Type::int64, value, std::move(is_null));
  }

  Block block(std::size_t chunk_rows = 65536) const {
    const auto fill = [&](Column& root, Row row) {
      for (std::size_t i = 0; i < fills_.size(); ++i) {
        fills_[i](root.child(i), row);
      }
    };
    return make_block(table(fields_), rows_, fill, {.rows = chunk_rows, .bytes = 64 << 20});
  }
  /// In chunks that are too short for any prediction.
  Block unpredicted() const { return block(250); }

 private:
  std::size_t rows_;
  std::vector<Field> fields_;
  std::vector<std::function<void(Column&, Row)>> fills_;
};

ColumnInfo info_of(const Block& block, std::string_view name, std::size_t chunk = 0) {
  const std::vector<ColumnInfo> columns = inspect_chunk(block, chunk).columns;
  return *std::ranges::find(columns, name, &ColumnInfo::name);
}

double bits_per_row(const Block& block) {
  return 8.0 * static_cast<double>(inspect_chunk(block, 0).bytes) /
         static_cast<double>(inspect_chunk(block, 0).rows);
}

std::string encodings(const Block& block, std::size_t chunk = 0) {
  std::string text;
  const ChunkInfo info = inspect_chunk(block, chunk);
  for (const ColumnInfo& column : info.columns) {
    text += message(column.name, ": ", column.encoding, "; ", column.null_encoding, "\n");
  }
  return text;
}

// In memory and from a file: whole, in small batches, by single columns, and under filters.
void expect_same_rows(const Block& block, const Block& expected) {
  const Lines all = read_lines(expected.scan());
  EXPECT_EQ(read_lines(adopt(bytes_of(block)).scan({.batch_rows = 333})), all);
  const Block file = open_as_file(bytes_of(block));
  const ChunkInfo first = inspect_chunk(expected, 0);
  for (const ColumnInfo& column : first.columns) {
    SCOPED_TRACE(column.name);
    const ScanOptions alone{.columns = {{column.name}}};
    EXPECT_EQ(read_lines(file.scan(alone)), read_lines(expected.scan(alone)));
    for (const Condition& test :
         {Condition(column.name, Op::equal, column.high), Condition(column.name, Op::is_null)}) {
      EXPECT_EQ(read_lines(block.scan({.filter = {test}})),
                read_lines(expected.scan({.filter = {test}})));
      EXPECT_EQ(file.count({!test}), expected.count({!test}));
    }
  }
}

Block checked(const Table& table) {
  Block block = table.block();
  expect_same_rows(block, table.unpredicted());
  return block;
}

std::int64_t shipped(Row row) {
  return 9000 + draw(row, 1, 2048);
}
std::int64_t received(Row row) {
  return shipped(row) + draw(row, 2, 8);
}

TEST(Prediction, ADateNearAnotherTakesOnlyItsDifference) {
  const Table dates = Table()
                          .add<std::int32_t>("shipped", Type::date32, shipped)
                          .add<std::int32_t>("received", Type::date32, received);
  const Block block = checked(dates);
  EXPECT_THAT(encodings(block), HasSubstr("formula["));
  EXPECT_LT(bits_per_row(block), 11 + 3 + 0.6);
}

TEST(Prediction, ATotalOfSeveralColumnsTakesNothing) {
  const auto part = [](std::uint64_t which) {
    return [=](Row row) { return draw(row, which, 4096); };
  };
  const auto cents = [](auto value) { return [=](Row row) { return double(value(row)) / 100; }; };
  const auto tolls = [](Row row) { return 50 * draw(row, 3, 64); };
  const auto total = [&](Row row) { return part(1)(row) + part(2)(row) + tolls(row); };
  const Block block = checked(Table()
                                  .add<double>("fare", Type::float64, cents(part(1)))
                                  .add<double>("tip", Type::float64, cents(part(2)))
                                  .add<double>("tolls", Type::float64, cents(tolls))
                                  .add<double>("total", Type::float64, cents(total)));
  EXPECT_LT(bits_per_row(block), 12 + 12 + 6 + 2) << encodings(block);
}

TEST(Prediction, AProductTakesNothing) {
  const auto price = [](Row row) { return 1000 + draw(row, 1, 65536); };
  const auto count = [](Row row) { return 1 + draw(row, 2, 32); };
  const Block block =
      checked(Table().add("price", price).add("count", count).add("amount", [&](Row row) {
        return price(row) * count(row);
      }));
  EXPECT_THAT(info_of(block, "amount").encoding, HasSubstr(" * "));
  EXPECT_LT(bits_per_row(block), 16 + 5 + 1);
}

TEST(Prediction, TimesInWholeSecondsFollowFromAStartAndADuration) {
  const auto start = [](Row row) { return (1'700'000'000 + draw(row, 1, 1 << 24)) * 1'000'000; };
  const auto minutes = [](Row row) { return draw(row, 2, 1024); };
  const Block block =
      checked(Table().add("start", start).add("minutes", minutes).add("end", [&](Row row) {
        return start(row) + minutes(row) * 60'000'000;
      }));
  EXPECT_LT(bits_per_row(block), 24 + 10 + 1) << encodings(block);
}

std::string name_of(std::int64_t code) {
  return message("town ", draw(static_cast<Row>(code), 7, 100'000));
}

TEST(Prediction, ANameFixedByACodeIsStoredOnceEvenWithSomeExceptions) {
  const auto code = [](Row row) { return draw(row, 1, 128); };
  for (const std::uint64_t one_in : {1'000'000, 100}) {
    const Block block =
        checked(Table().add("code", code).add<std::string>("name", Type::string, [&](Row row) {
          return name_of(draw(row, 2, one_in) == 0 ? draw(row, 3, 128) : code(row));
        }));
    EXPECT_THAT(encodings(block), HasSubstr("mapped["));
    EXPECT_LT(bits_per_row(block), 7 + 3) << encodings(block);
  }
}

TEST(Prediction, AValueFixedByTwoKeysIsFound) {
  const auto from = [](Row row) { return draw(row, 1, 4); };
  const auto to = [](Row row) { return draw(row, 2, 32); };
  const auto toll = [&](Row row) { return std::sqrt(draw(Row(from(row) * 32 + to(row)), 3, 40)); };
  const Block block = checked(
      Table(16'000).add("from", from).add("to", to).add<double>("toll", Type::float64, toll));
  EXPECT_LT(bits_per_row(block), 2 + 5 + 0.8) << encodings(block);
}

TEST(Prediction, TheSameNullsAreStoredOnce) {
  const auto absent = [](Row row) { return draw(row, 9, 2) == 0; };
  Table table(20'000);
  for (std::uint64_t column = 0; column < 3; ++column) {
    table.add(message("c", column), [=](Row row) { return draw(row, column, 16); }, absent);
  }
  table.add("opposite", [](Row row) { return draw(row, 5, 16); }, std::not_fn(absent));
  const Block block = checked(table);
  EXPECT_LT(bits_per_row(block), 4 * 2 + 1 + 0.5) << encodings(block);
}

TEST(Prediction, NullsMayFallAnywhereInTheSourceAndTheTarget) {
  for (const std::uint64_t source_nulls : {0, 3, 30}) {
    for (const std::uint64_t target_nulls : {0, 3, 40}) {
      SCOPED_TRACE(message(source_nulls, "% and ", target_nulls, "%"));
      const auto in_source = [=](Row row) { return Row(draw(row, 5, 100)) < source_nulls; };
      const auto in_target = [=](Row row) { return Row(draw(row, 6, 100)) < target_nulls; };
      const Block block =
          checked(Table(12'000)
                      .add("shipped", shipped, in_source)
                      .add("received", received, in_target)
                      .add(
                          "code", [](Row row) { return draw(row, 3, 64); }, in_source)
                      .add<std::string>(
                          "name", Type::string, [](Row row) { return name_of(draw(row, 3, 64)); },
                          in_target));
      EXPECT_THAT(encodings(block), HasSubstr("formula["));
      EXPECT_TRUE(source_nulls > 3 || encodings(block).find("mapped[") != std::string::npos);
    }
  }
}

TEST(Prediction, ScatteredRowsOfASourceAndOfAllThatFollowFromItAreExact) {
  constexpr std::size_t kRows = 20'000;
  const auto key = [](Row row) { return static_cast<std::int64_t>(row / 80) + draw(row, 1, 12); };
  const auto follower = [=](std::uint64_t which) {
    return [=](Row row) { return draw(static_cast<Row>(key(row)), which, 1 << 20); };
  };
  const auto in_runs = [](Row row) { return draw(row / 300, 2, 5) == 0; };
  const Table table = Table(kRows)
                          .add("before", follower(3))
                          .add("key", key, in_runs)
                          .add("same nulls", follower(4), in_runs)
                          .add("rare", follower(5), [](Row row) { return draw(row, 6, 90) == 0; })
                          .add("most", follower(7), [](Row row) { return draw(row, 8, 9) != 0; })
                          .add("pick", [](Row row) { return draw(row, 9, 2000); });
  const Block block = table.block();
  const Block expected = table.unpredicted();
  ASSERT_THAT(encodings(block), HasSubstr("mapped["));
  for (const std::int64_t below : {1, 7, 18, 900}) {
    const Filter filter{Condition("pick", Op::less, below)};
    const Lines rows = read_lines(expected.scan({.filter = filter}));
    for (const std::size_t batch_rows : {5, 65536}) {
      EXPECT_EQ(read_lines(block.scan({.filter = filter, .batch_rows = batch_rows})), rows)
          << below;
    }
  }
}

TEST(Prediction, ExtremesWrapAndOddFloatsKeepTheirBits) {
  constexpr std::int64_t kLeast = std::numeric_limits<std::int64_t>::min();
  constexpr std::array kOdd{-0.0, std::numeric_limits<double>::infinity(), 1e300, 5e-324};
  const auto odd = [&](auto value) {
    return [=](Row row) { return row % 97 == 3 ? kOdd[row % 4] : double(value(row)) / 10; };
  };
  const Block block = checked(
      Table()
          .add("a", [&](Row row) { return row % 101 == 0 ? kLeast : shipped(row); })
          .add("b", [&](Row row) { return row % 103 == 0 ? ~kLeast : received(row); })
          .add<std::uint8_t>("c", Type::uint8, [](Row row) { return draw(row, 4, 256); })
          .add<std::int8_t>("d", Type::int8, [](Row row) { return draw(row, 4, 256) + 100; })
          .add<double>("e", Type::float64, odd(shipped))
          .add<float>("f", Type::float32,
                      [&](Row row) { return row % 97 == 3 ? -0.0F : float(received(row)) / 10; }));
  EXPECT_THAT(encodings(block), HasSubstr("formula["));
}

TEST(Prediction, UnrelatedColumnsAreLeftAlone) {
  Table table;
  for (std::uint64_t column = 0; column < 40; ++column) {
    table.add(message("c", column),
              [=](Row row) { return draw(row, column, 2 + column * column); });
  }
  EXPECT_THAT(encodings(table.block()), Not(HasSubstr("[")));
}

TEST(Prediction, RelativesAreFoundFarApartAmongManyColumns) {
  constexpr std::uint64_t kColumns = 1200;
  Table table(3000);
  table.add("wide", [](Row row) { return draw(row, 1, 1 << 20); });
  table.add("code", [](Row row) { return draw(row, 2, 32); });
  for (std::uint64_t column = 3; column < kColumns; ++column) {
    table.add(message("c", column), [=](Row row) { return draw(row, column, 50); });
  }
  table.add("near", [](Row row) { return draw(row, 1, 1 << 20) + draw(row, 0, 4); });
  table.add("fixed", [](Row row) { return draw(Row(draw(row, 2, 32)), 0, 1 << 30); });
  const std::string found = encodings(table.block());
  EXPECT_THAT(found, testing::ContainsRegex("formula\\[(wide|near)\\]"));
  EXPECT_THAT(found, testing::ContainsRegex("mapped\\[(code|fixed)\\]"));
  EXPECT_EQ(std::ranges::count(found, '['), 2);
}

// Each step is near the last, so the best predictions would make a chain.
TEST(Prediction, AColumnLoadsOnlyTheSourcesThatItNames) {
  Table table;
  for (std::uint64_t step = 0; step < 6; ++step) {
    table.add(message("step", step), [=](Row row) {
      std::int64_t time = draw(row, 0, 1 << 30);
      for (std::uint64_t taken = 1; taken <= step; ++taken) {
        time += draw(row, taken, 16);
      }
      return time;
    });
  }
  const Block block = checked(table);
  const std::vector<ColumnInfo> columns = inspect_chunk(block, 0).columns;
  std::size_t predicted = 0;
  for (const ColumnInfo& column : columns) {
    std::uint64_t needed = column.bytes;
    for (const ColumnInfo& source : columns) {
      if (column.encoding.find(source.name) != std::string::npos) {
        EXPECT_THAT(source.encoding, Not(HasSubstr("[")));
        needed += source.bytes;
      }
    }
    predicted += needed != column.bytes ? 1 : 0;
    FileTraffic traffic;
    const Block file = open_as_file(bytes_of(block), &traffic);
    traffic = {};
    EXPECT_EQ(file.sum(column.name), block.sum(column.name));
    std::uint64_t read = 0;
    for (const FileRange& range : traffic.reads) {
      read += range.offset == 0 ? 0 : range.size;
    }
    EXPECT_GE(read, needed);
    EXPECT_LE(read, needed + 4096) << "a read may bridge one small gap";
  }
  EXPECT_GE(predicted, 4U);
}

TEST(Prediction, ARelationThatEndsIsDroppedAndOneThatBeginsIsFound) {
  constexpr std::size_t kChunkRows = 1024;
  const auto follower = [](Row row) {
    return row < 2 * kChunkRows ? draw(row, 1, 1 << 20) : draw(row, 2, 1 << 20);
  };
  const Table table = Table(4 * kChunkRows)
                          .add("early", [](Row row) { return draw(row, 1, 1 << 20); })
                          .add("late", [](Row row) { return draw(row, 2, 1 << 20); })
                          .add("follower", follower);
  const Block block = table.block(kChunkRows);
  expect_same_rows(block, table.unpredicted());
  for (std::size_t chunk = 0; chunk < 4; ++chunk) {
    EXPECT_THAT(info_of(block, "follower", chunk).encoding,
                HasSubstr(chunk < 2 ? "early" : "late"));
  }
}

TEST(Prediction, FieldsOfTheElementsOfListsArePredictedToo) {
  const Field visit =
      field("visit", Type::record, false, {field("in", Type::int64), field("out", Type::int64)});
  const Schema schema =
      table({field("visits", Type::list, false, {visit}), field("id", Type::int64)});
  const auto fill = [](Column& root, Row row) {
    Column& visits = root.child(0).child(0);
    for (const Row element : {2 * row, 2 * row + 1}) {
      detail::buffers_of(visits.child(0)).values.push(shipped(element));
      detail::buffers_of(visits.child(1)).values.push(received(element));
    }
    detail::Buffer& ends = detail::buffers_of(root.child(0)).offsets;
    if (ends.empty()) {
      ends.push(std::uint32_t{0});
    }
    ends.push(static_cast<std::uint32_t>(2 * row + 2));
    detail::buffers_of(root.child(1)).values.push(draw(row, 8, 100));
  };
  const Block block = make_block(schema, 2000, fill);
  const ColumnInfo visits = info_of(block, "visits").children[0];
  EXPECT_THAT(visits.children[0].encoding + visits.children[1].encoding, HasSubstr("formula["));
  Row row = 0;
  for (const Column& batch : open_as_file(bytes_of(block)).scan()) {
    const auto out = batch.child(0).child(0).child(1).values<std::int64_t>();
    for (std::size_t i = 0; i < batch.size(); ++i) {
      ASSERT_EQ(out[2 * i + 1], received(2 * row++ + 1));
    }
  }
  EXPECT_EQ(row, 2000U);
}

TEST(Prediction, EverySimdTargetWritesTheSameBytes) {
  const Table table =
      Table()
          .add("shipped", shipped, [](Row row) { return row % 50 == 0; })
          .add<double>("received", Type::float64,
                       [](Row row) { return double(received(row)) / 10; })
          .add<std::int16_t>("code", Type::int16, [](Row row) { return draw(row, 3, 64); })
          .add<std::string>("name", Type::string,
                            [](Row row) { return name_of(draw(row, 3, 64)); });
  const BlockBytes expected = bytes_of(table.block());
  const Lines rows = read_lines(table.unpredicted().scan());
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    EXPECT_EQ(bytes_of(table.block()), expected);
    EXPECT_EQ(read_lines(adopt(expected).scan()), rows);
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace
}  // namespace colstash::test
