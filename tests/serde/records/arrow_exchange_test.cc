#include <map>

#include "colstash/arrow.h"
#include "serde/records/round_trip.h"

namespace colstash {
namespace {

struct Flag {
  std::monostate nothing;

  bool operator==(const Flag& other) const = default;
};
COLSTASH_RECORD(Flag, nothing)

struct Order {
  std::optional<Person> buyer;
  std::optional<Flag> urgent;
  std::optional<std::array<float, 2>> place;
  std::map<std::string, std::chrono::sys_days> dates;
  Vector features;

  bool operator==(const Order& other) const = default;
};
COLSTASH_RECORD(Order, buyer, urgent, place, dates, features)

Order full_order() {
  return {Person{"a", 1}, Flag{}, {{1, 2}}, {{"sent", {}}}, SparseVector{3, {1}, {2}}};
}

TEST(ArrowExchange, RecordsSurviveAPassageThroughArrow) {
  const std::vector<Order> orders{full_order(), {}, {}, full_order()};
  ArrowReader reader(export_stream(block_of(orders).scan()));
  BlockWriter writer(reader.schema());
  while (!reader.at_end()) {
    ASSERT_NE(reader.append_to(writer), 0);
  }
  expect_records(writer.finish().value(), orders);
}

TEST(ArrowExchange, NullsLandOnTheirRowsWhenRecordsFollowABatchThatHadNone) {
  const OwnedArrowArray batch = ArrowScan(block_of(std::vector(2, full_order())).scan()).next();
  BlockWriter writer(schema_of<Order>());
  ASSERT_EQ(append_arrow(writer, *batch), 2);
  ASSERT_TRUE(writer.append(Order{}));
  ASSERT_TRUE(writer.append(full_order()));
  expect_records<Order>(writer.finish().value(), {full_order(), full_order(), {}, full_order()});
}

}  // namespace
}  // namespace colstash
