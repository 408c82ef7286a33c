// Saves and jobs, of datasets that have been appended to.
#include "blockstore/checkpoint/job_fixture.h"

namespace colstash::testing {
namespace {

class SaveAgain : public CheckpointFixture {
 protected:
  /// The files that `work` writes, with the manifest left out.
  std::size_t blocks_written(const std::function<void()>& work) {
    std::size_t created = 0;
    files->set_hook([&](Operation operation, const std::string& path) {
      created += static_cast<std::size_t>(operation == Operation::create &&
                                          path.starts_with("/saved/.colstash-tmp"));
    });
    work();
    files->set_hook(nullptr);
    return created - 1;
  }
};
using AppendInJob = JobFixture;

TEST_F(SaveAgain, WritesOnlyTheNewBlocks) {
  Store store = open_store();
  const Dataset dataset = make_numbers(store, 1);
  EXPECT_EQ(blocks_written([&] { dataset.save("/saved"); }), 3U);
  dataset.append(partition_numbers(1, 3));
  EXPECT_EQ(blocks_written([&] { dataset.save("/saved"); }), 1U);
  EXPECT_EQ(blocks_written([&] { dataset.save("/saved"); }), 0U);
  EXPECT_EQ(load_numbers("/saved"), all_numbers(1, 4));
  EXPECT_EQ(files_under("/saved").size(), 5U);
}

TEST_F(SaveAgain, AfterALoadReadsNoOldChunkAndLeavesReadersTheirRows) {
  constexpr std::size_t kRows = 20'000;
  {
    Store first = open_store();
    make_numbers(first, 1, 3, kRows).save("/saved");
  }
  for (const bool leases : {true, false}) {
    files->refuse_leases(!leases);
    Store store = open_store();
    const Dataset reader = store.load("/saved");
    const Dataset dataset = store.load("/saved");
    const std::size_t before = dataset.partitions();
    dataset.append(partition_numbers(1, before, kRows));
    files->bytes_read = 0;
    EXPECT_EQ(blocks_written([&] { dataset.save("/saved"); }), 1U);
    EXPECT_LT(files->bytes_read, kRows * sizeof(std::int64_t));

    EXPECT_EQ(read_numbers(reader), all_numbers(1, before, kRows));
    store.close();
    EXPECT_EQ(load_numbers("/saved"), all_numbers(1, before + 1, kRows));
    EXPECT_EQ(files_under("/saved").size(), before + 2);
  }
}

TEST_F(SaveAgain, MendsEveryDamagedByteOfAFileThatItWouldHaveKept) {
  Store store = open_store();
  const Dataset dataset = make_numbers(store, 1);
  dataset.save("/saved");
  const std::string path = files_under("/saved", ".block").at(1);
  const std::vector<std::byte> intact = files->contents(path);
  for (std::size_t offset = 0; offset < intact.size(); ++offset) {
    flip_byte(path, offset);
    EXPECT_EQ(blocks_written([&] { dataset.save("/saved"); }), 1U);
    ASSERT_EQ(files->contents(path), intact) << "at " << offset;
  }
  files->remove(path);
  dataset.save("/saved");
  EXPECT_EQ(load_numbers("/saved"), all_numbers(1));
}

TEST_F(SaveAgain, ThatCrashesLeavesTheRowsBeforeTheAppendOrAfterIt) {
  for (const Loss loss : {Loss::nothing, Loss::everything, Loss::random}) {
    bool crashed = true;
    for (std::uint64_t changes = 0; crashed; ++changes) {
      files = std::make_shared<FaultyFileSystem>();
      save_numbers("/saved", 1);
      files->crash_after(changes);
      bool returned = false;
      try {
        Store store = open_store();
        const Dataset dataset = store.load("/saved");
        dataset.append(partition_numbers(1, 3));
        dataset.save("/saved");
        returned = true;
      } catch (const Error& error) {
        ASSERT_TRUE(files->crashed()) << error.what();
      }
      crashed = files->crashed();
      files->restart(loss, changes);
      const Numbers found = load_numbers("/saved");
      ASSERT_TRUE(found == all_numbers(1, 4) || (!returned && found == all_numbers(1))) << changes;
    }
  }
}

TEST_F(SaveAgain, KeepsTheRowsAndTypesThatItBeganWith) {
  Store store = open_store();
  const Dataset dataset = store.persist("numbers", Numbers{1, 2});
  files->set_hook([&](Operation operation, const std::string& /*path*/) {
    if (operation == Operation::create && dataset.partitions() == 1) {
      dataset.append(std::vector<double>{0.5});
    }
  });
  dataset.save("/saved");
  EXPECT_EQ(dataset.count(), 3U);
  EXPECT_EQ(SavedDataset("/saved", {.file_system = files}).manifest().schema.type, Type::int64);
  EXPECT_EQ(load_numbers("/saved"), (Numbers{1, 2}));
}

TEST_F(AppendInJob, MakesTheStagesThatReadTheDatasetStale) {
  Store store = open_store();
  const Dataset input = store.persist("input", Numbers{1});
  Job job = store.job("/checkpoints", "job");
  const auto copy = [&] {
    return job.stage("copy", [&] { return read_numbers(input); }, {.inputs = {input}});
  };
  EXPECT_EQ(read_numbers(copy()), Numbers{1});
  input.append(Numbers{2});
  EXPECT_EQ(read_numbers(copy()), (Numbers{1, 2}));
  EXPECT_EQ(job.why_computed("copy"), "dataset 'input' has changed");
}

TEST_F(AppendInJob, IsRefusedForAStage) {
  for (int attempt = 0; attempt < 2; ++attempt) {  // computed, and then loaded
    run([&](Job& job) {
      Dataset staged = stage(job, "a", 1);
      EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "it is a job's stage",
                             [&] { staged.append(Numbers{1}); }));
      return staged;
    });
  }
}

}  // namespace
}  // namespace colstash::testing
