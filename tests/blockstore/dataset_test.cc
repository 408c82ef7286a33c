// Persisting datasets, and reading them as one.
#include <stdexcept>

#include "blockstore/store_fixture.h"

namespace colstash::testing {

struct Shape {
  virtual ~Shape() = default;
};
struct Circle : Shape {
  std::int32_t radius = 0;
};
struct Square : Shape {
  std::int32_t side = 0;
};
COLSTASH_RECORD(Circle, radius)
COLSTASH_RECORD(Square, side)

namespace {

using Datasets = StoreTest;

std::uint64_t rows_of(Scan scan) {
  std::uint64_t rows = 0;
  for (const Column& batch : scan) {
    rows += batch.size();
  }
  return rows;
}

TEST_F(Datasets, PersistCutsAStreamIntoBoundedPartitionsWithinTheBudget) {
  const std::int64_t count = rows_in(10 * kLimit);
  const DatasetOf<Row> rows = store.persist("rows", Rows(0, count));
  for (const BlockInfo& block : rows.blocks()) {
    EXPECT_LE(block.bytes, kLimit / 16);
  }
  EXPECT_LE(rows.partitions(), 400U);
  EXPECT_EQ(rows.count(), count);
  EXPECT_EQ(rows.count({{"number", Op::less, 1000}}), 1000U);
  EXPECT_EQ(rows.sum("number"), Scalar(sum_below(count)));
  EXPECT_EQ(rows.min("number", {{"number", Op::greater, 76}}), Scalar(77));
  EXPECT_EQ(rows.max("number"), Scalar(count - 1));
  EXPECT_TRUE(are_rows(rows.records(), 0, count));
  EXPECT_EQ(store.stats().overdraft_peak, 0U);
}

TEST_F(Datasets, ArrowStreamsAndBatchesAreCutToo) {
  const Dataset source = store.persist("source", Rows(0, 4000), {.partition_bytes = kLimit});
  ASSERT_EQ(source.partitions(), 1U);
  const PersistOptions small{.partition_bytes = 100 * kKiB};
  const Dataset streamed = store.persist("streamed", export_stream(source.scan()).get(), small);
  DatasetWriter writer = store.dataset_writer("pushed", schema_of<Row>(), small);
  ArrowScan batches(source.scan());
  while (const OwnedArrowArray batch = batches.next()) {
    writer.append_arrow(*batch);
  }
  EXPECT_FALSE(store.find("pushed"));
  for (const Dataset& copy : {streamed, writer.commit()}) {
    EXPECT_NEAR(static_cast<double>(copy.partitions()), 10, 1);
    EXPECT_TRUE(are_rows(copy.records<Row>(), 0, 4000));
  }
  EXPECT_TRUE(fails(ErrorCode::invalid_argument, "'pushed'", [&] { writer.append(make_row(0)); }));
}

TEST_F(Datasets, AnEmptyOneKeepsItsSchemaAndChecksItsOptions) {
  for (const Dataset& empty : {Dataset(store.persist("a", Rows(0, 0))), Dataset(lazy("b", 0))}) {
    EXPECT_EQ(empty.count(), 0U);
    EXPECT_EQ(empty.schema(), schema_of<Row>());
    EXPECT_TRUE(empty.sum("number").is_null());
    EXPECT_EQ(rows_of(empty.scan()), 0U);
    EXPECT_TRUE(fails(ErrorCode::not_found, "nope", [&] { empty.sum("nope"); }));
    EXPECT_TRUE(fails(ErrorCode::not_found, "nope", [&] { empty.count({{"nope", Op::is_null}}); }));
    EXPECT_TRUE(fails(ErrorCode::not_found, "nope", [&] { empty.scan({.columns = {{"nope"}}}); }));
  }
}

TEST_F(Datasets, AMemoryOnlyStreamThatDoesNotFitRaisesAndPublishesNothing) {
  const auto kept = store.persist("kept", Rows(0, 4 * kBlockRows), {.level = Level::memory_only});
  const std::uint64_t before = store.stats().memory_used;
  int events = 0;
  const std::uint64_t listener = store.add_listener([&](const BlockEvent&) { ++events; });
  EXPECT_TRUE(fails(ErrorCode::over_budget, "'big'", [&] {
    store.persist("big", Rows(0, rows_in(2 * kLimit)), {.level = Level::memory_only});
  }));
  store.remove_listener(listener);
  EXPECT_FALSE(store.find("big"));
  EXPECT_EQ(events, 0);
  EXPECT_EQ(store.stats().memory_used, before);
  EXPECT_TRUE(are_rows(kept.records(), 0, 4 * kBlockRows));
}

TEST_F(Datasets, ATakenNameIsAnErrorUnlessReplacedAndOldReadersNeverSeeTheNew) {
  const DatasetOf<Row> old = store.persist("rows", Rows(0, 3 * kBlockRows));
  const ErrorCode taken = ErrorCode::already_exists;
  EXPECT_TRUE(fails(taken, "'rows'", [&] { store.persist("rows", Rows(0, 1)); }));
  EXPECT_TRUE(fails(taken, "'rows'", [&] { lazy("rows", 1); }));
  EXPECT_TRUE(fails(taken, "rows/99", [&] { store.put({"rows", 99}, Rows(0, 1)); }));
  const auto trip = [](std::int64_t) { throw std::out_of_range("mine"); };
  EXPECT_THROW(store.persist("rows", Rows(0, 1, trip), {.replace = true}), std::out_of_range);

  RecordRange<Row> opened = old.records();
  const auto replacement = store.persist("rows", Rows(5000, kBlockRows), {.replace = true});
  EXPECT_TRUE(fails(ErrorCode::not_found, "replaced", [&] { old.count(); }));
  old.unpersist();
  EXPECT_TRUE(are_rows(opened, 0, 3 * kBlockRows));
  EXPECT_TRUE(are_rows(store.find("rows")->records<Row>(), 5000, kBlockRows));
  EXPECT_EQ(old.bytes(), 0U);
}

TEST_F(Datasets, OfTwoPersistsUnderOneNameTheFirstToCommitWins) {
  DatasetWriter slow = store.dataset_writer("rows", schema_of<Row>());
  slow.append(make_row(0));
  store.persist("rows", Rows(0, 2));
  EXPECT_TRUE(fails(ErrorCode::already_exists, "'rows'", [&] { slow.commit(); }));
  EXPECT_EQ(store.find("rows")->count(), 2U);
}

TEST_F(Datasets, ALostBlockWithNoFunctionIsAnErrorThatNamesIt) {
  put_blocks("rows", 3, Level::memory_only);
  const Dataset rows = *store.find("rows");
  {
    const std::vector<Block> pinned{rows.block(0), rows.block(1)};
    store.evict(kLimit);
  }
  EXPECT_TRUE(fails(ErrorCode::lost, "rows/2", [&] { rows.count(); }));
  EXPECT_TRUE(fails(ErrorCode::lost, "rows/2", [&] { rows.sum("number"); }));
  Scan scan = rows.scan();
  for (int again = 0; again < 2; ++again) {
    EXPECT_TRUE(fails(ErrorCode::lost, "rows/2", [&] {
      while (scan.next() != nullptr) {
      }
    }));
  }
  store.put({"rows", 2}, partition_rows(2));
  EXPECT_EQ(rows.count(), 3 * kBlockRows);
  store.put({"rows", std::size_t{1} << 40}, Rows(0, 1));
  EXPECT_TRUE(fails(ErrorCode::lost, "rows/3", [&] { rows.count(); }));
}

TEST_F(Datasets, BlocksOfDifferentTypesMayShareANameButNotAScan) {
  put_blocks("things", 1);
  store.put({"things", 1}, std::vector<int>{1, 2});
  const Dataset things = *store.find("things");
  EXPECT_EQ(things.count(), kBlockRows + 2);
  EXPECT_TRUE(fails(ErrorCode::type_mismatch, "things/1", [&] { things.scan(); }));
}

TEST_F(Datasets, AConflictOfTypesEndsWhenEitherSideIsReplaced) {
  put_blocks("things", 1);
  store.put({"things", 1}, std::vector<int>{1, 2});
  const Dataset things = *store.find("things");
  store.remove({"things", 1});
  store.put({"things", 1}, partition_rows(1));
  EXPECT_TRUE(are_rows(things.records<Row>(), 0, 2 * kBlockRows));

  for (const int partition : {0, 1}) {
    store.remove({"things", partition});
    store.put({"things", partition}, std::vector<int>{partition + 1}, Level::disk_only);
  }
  EXPECT_EQ(things.known_schema(), schema_of<int>());
  EXPECT_EQ(things.sum("value"), 3);
}

TEST_F(Datasets, RemovingTheLastBlockThatIsThereDoesNotForgetOneThatWasDropped) {
  store.put({"rows", 1}, partition_rows(1), Level::memory_only);
  store.evict(kLimit);
  store.put({"rows", 0}, partition_rows(0));
  store.remove({"rows", 0});
  store.put({"rows", 0}, partition_rows(0));
  EXPECT_TRUE(fails(ErrorCode::lost, "rows/1", [&] { store.find("rows")->count(); }));

  store.remove({"rows", 0});
  store.remove({"rows", 1});
  EXPECT_FALSE(store.find("rows"));
}

TEST_F(Datasets, AnErrorAboutWideTypesIsShortAndNamesTheFieldThatDiffers) {
  Schema wide{.type = Type::record};
  for (int field = 0; field < 5000; ++field) {
    wide.children.push_back({.name = "c" + std::to_string(field), .type = Type::int32});
  }
  Schema other = wide;
  other.children[4000].name = "odd";
  try {
    merge_schemas(wide, other);
    FAIL() << "they were merged";
  } catch (const Error& error) {
    const std::string_view text = error.what();
    EXPECT_LT(text.size(), 600U);
    EXPECT_TRUE(text.ends_with("field 4000 is 'c4000' in the first and 'odd' in the second"))
        << text;
  }
}

TEST_F(Datasets, HomogeneousAndMixedBlocksGiveOneSchema) {
  add_subclass<Shape, Circle>();
  add_subclass<Shape, Square>();
  using Pointer = std::unique_ptr<Shape>;
  const auto shapes = store.dataset<Pointer>("shapes", 3, [](std::size_t partition) {
    std::vector<Pointer> made;
    made.push_back(std::make_unique<Circle>());
    if (partition == 2) {
      made.push_back(std::make_unique<Square>());
    }
    return made;
  });
  std::string kinds;
  for (const Pointer& shape : shapes.records()) {
    kinds += dynamic_cast<const Circle*>(shape.get()) != nullptr ? 'c' : 's';
  }
  EXPECT_EQ(kinds, "cccs");
  EXPECT_TRUE(shapes.block(0).homogeneous());
  EXPECT_FALSE(shapes.block(2).homogeneous());
  const Dataset copy = store.persist("copy", export_stream(shapes.scan()).get());
  EXPECT_EQ(copy.count(), 4U);
  EXPECT_EQ(copy.schema().children.at(0).children.size(), 3U);
}

TEST_F(Datasets, AnUntypedOneLearnsItsSchemaFromTheFirstPartitionThatHasOne) {
  const Dataset rows = store.dataset("rows", 4, [](std::size_t partition, PartitionOutput& output) {
    if (partition == 0) {
      output.write_nothing();
    } else if (partition < 3) {
      output.write(partition_rows(partition - 1));
    } else {
      output.write(std::vector<int>{1});
    }
  });
  EXPECT_FALSE(rows.known_schema());
  EXPECT_EQ(rows.schema(), schema_of<Row>());
  EXPECT_EQ(rows.stats().computations, 2U);
  EXPECT_TRUE(fails(ErrorCode::type_mismatch, "rows/3", [&] { rows.sum("number"); }));
  EXPECT_EQ(rows.known_schema(), schema_of<Row>());
  const Dataset silent = store.dataset("silent", 1, [](std::size_t, PartitionOutput&) {});
  EXPECT_TRUE(fails(ErrorCode::invalid_argument, "silent/0", [&] { silent.count(); }));
}

TEST_F(Datasets, AScanProjectsFiltersAndCountsTheChunksItSkipped) {
  put_blocks("rows", 4);
  const Dataset rows = *store.find("rows");
  Scan scan = rows.scan({.columns = {{"number"}}, .filter = {{"number", Op::equal, kBlockRows}}});
  const Column* batch = scan.next();
  ASSERT_NE(batch, nullptr);
  EXPECT_EQ(batch->children().size(), 1U);
  EXPECT_EQ(batch->child(0).values<std::int64_t>()[0], kBlockRows);
  EXPECT_EQ(scan.next(), nullptr);
  EXPECT_EQ(scan.stats().rows, 1U);
  EXPECT_EQ(scan.stats().chunks_read, 1U);
  EXPECT_EQ(scan.stats().chunks_skipped, (4 * rows.block(0).chunk_count()) - 1);
  EXPECT_EQ(store.stats().pins, 0U);
}

TEST_F(Datasets, AbandonedScansAndCancelledCallsLeaveNoBytesOrPins) {
  const DatasetOf<Row> rows = lazy("rows", 24);
  rows.count();
  for (int round = 0; round < 200; ++round) {
    const Filter from{{"number", Op::greater_equal, round * 61}};
    EXPECT_EQ((*rows.records(from).begin()).number, round * 61);
  }
  for (int calls = 0; calls < 20; ++calls) {
    const CancelToken token;
    int left = calls;
    const Control control{.cancel = token, .on_progress = [&](const Progress&) {
                            if (left-- == 0) {
                              token.cancel();
                            }
                          }};
    EXPECT_TRUE(fails(ErrorCode::cancelled, "cancelled",
                      [&] { store.persist("copy", rows.records(), {.control = control}); }));
    EXPECT_TRUE(fails(ErrorCode::cancelled, "cancelled", [&] { rows.sum("number", {}, control); }));
    EXPECT_TRUE(fails(ErrorCode::cancelled, "cancelled", [&] { rows_of(rows.scan({}, control)); }));
  }
  EXPECT_EQ(store.stats().pins, 0U);
  rows.unpersist();
  EXPECT_EQ(store.stats().memory_used + store.stats().disk_used, 0U);
}

TEST_F(Datasets, ProgressRisesToTheWhole) {
  Progress last;
  const Control control{.on_progress = [&](const Progress& now) {
    EXPECT_GE(now.rows, last.rows);
    last = now;
  }};
  const Dataset rows = store.persist("rows", Rows(0, 2000), {.control = control});
  EXPECT_EQ(last.rows, 2000U);
  EXPECT_EQ(last.partitions_done, rows.partitions());
  last = {};
  lazy("lazy", 5).count({}, control);
  EXPECT_EQ(last.rows, 5 * kBlockRows);
  EXPECT_EQ(last.partitions_done, 5U);
  EXPECT_EQ(last.partitions, 5U);
}

}  // namespace
}  // namespace colstash::testing
