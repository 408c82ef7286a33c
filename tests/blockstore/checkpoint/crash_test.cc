// A crash at every change that a save or a job makes to the disk.
#include <optional>

#include "blockstore/checkpoint/checkpoint_fixture.h"

namespace colstash::testing {
namespace {

struct Aftermath {
  Loss loss;
  std::uint64_t seed;
};

constexpr std::array<Aftermath, 5> kAftermaths = {{{Loss::nothing, 0},
                                                   {Loss::everything, 0},
                                                   {Loss::random, 1},
                                                   {Loss::random, 2},
                                                   {Loss::random, 3}}};

class Crash : public CheckpointFixture {
 protected:
  struct Outcome {
    bool crashed;
    bool returned;
  };

  Outcome crash_during(const std::function<void()>& work, std::uint64_t changes,
                       Aftermath aftermath) {
    files->crash_after(changes);
    Outcome outcome{false, true};
    try {
      work();
    } catch (const Error& error) {
      EXPECT_TRUE(files->crashed()) << error.what();
      outcome.returned = false;
    }
    outcome.crashed = files->crashed();
    files->restart(aftermath.loss, aftermath.seed * 1000 + changes);
    return outcome;
  }

  // On a new disk each time: `prepare`, then `work` up to a crash, then `check`.
  void at_every_change(const std::function<void()>& prepare, const std::function<void()>& work,
                       const std::function<void(bool returned)>& check,
                       std::span<const Aftermath> aftermaths = kAftermaths) {
    for (const Aftermath aftermath : aftermaths) {
      std::uint64_t changes = 0;
      for (bool crashed = true; crashed && !HasFailure(); ++changes) {
        SCOPED_TRACE(detail::message("crash after ", changes, " changes, loss ",
                                     static_cast<int>(aftermath.loss), ", seed ", aftermath.seed));
        files = std::make_shared<FaultyFileSystem>();
        prepare();
        const Outcome outcome = crash_during(work, changes, aftermath);
        crashed = outcome.crashed;
        check(outcome.returned);
      }
      EXPECT_GT(changes, 15U);
    }
  }

  void expect_saving_again_to_tidy_up() {
    save_numbers("/a/saved", 3, 2);
    EXPECT_EQ(load_numbers("/a/saved"), all_numbers(3, 2));
    EXPECT_EQ(files_under("/a").size(), 3U);
  }
};

TEST_F(Crash, InAFirstSaveLeavesNoDatasetOrAWholeOne) {
  const auto check = [&](bool returned) {
    if (returned || files->status("/a/saved/manifest").kind != FileStatus::Kind::missing) {
      EXPECT_EQ(load_numbers("/a/saved"), all_numbers(1));
    } else {
      EXPECT_TRUE(fails_with(ErrorCode::not_found, "/a/saved", [&] { load_numbers("/a/saved"); }));
    }
    expect_saving_again_to_tidy_up();
  };
  at_every_change([] {}, [&] { save_numbers("/a/saved", 1); }, check);
}

TEST_F(Crash, InASaveOverAnotherLeavesTheOldOrTheNew) {
  // With the first seed, the two saves have files in common.
  for (const std::uint64_t seed : {1U, 2U}) {
    const auto check = [&](bool returned) {
      const Numbers found = load_numbers("/a/saved");
      EXPECT_TRUE(found == all_numbers(seed, 2) || (!returned && found == all_numbers(1)));
      expect_saving_again_to_tidy_up();
    };
    at_every_change([&] { save_numbers("/a/saved", 1); },
                    [&] { save_numbers("/a/saved", seed, 2); }, check);
  }
}

TEST_F(Crash, OfTheProcessAndThenOfThePowerLeavesOneOfThreeSavesWhole) {
  // The process dies with its manifest renamed but not synced.
  const auto prepare = [&] {
    save_numbers("/a/saved", 1);
    files->set_hook([&, renames = 0](Operation operation, const std::string& /*path*/) mutable {
      if (operation == Operation::rename && ++renames == 4) {
        files->crash_after(1);
      }
    });
    EXPECT_TRUE(fails_with(ErrorCode::io, "crashed", [&] { save_numbers("/a/saved", 2); }));
    files->set_hook(nullptr);
    files->restart(Loss::nothing);
    EXPECT_EQ(load_numbers("/a/saved"), all_numbers(2));
  };
  const auto check = [&](bool /*returned*/) {
    const Numbers found = load_numbers("/a/saved");
    EXPECT_TRUE(found == all_numbers(1) || found == all_numbers(2) || found == all_numbers(3));
  };
  at_every_change(prepare, [&] { save_numbers("/a/saved", 3); }, check);
}

TEST_F(Crash, InASaveOverADatasetThatIsBeingReadLeavesItsReaderWorking) {
  std::optional<Store> reader;
  const auto prepare = [&] {
    save_numbers("/a/saved", 1);
    reader = open_store();
    reader->load("/a/saved", {.level = Level::disk_only});
  };
  const auto check = [&](bool /*returned*/) {
    save_numbers("/a/saved", 4);
    EXPECT_EQ(read_numbers(*reader->find("saved")), all_numbers(1));
    reader->close();
    EXPECT_EQ(files_under("/a").size(), 4U);
  };
  at_every_change(
      prepare, [&] { save_numbers("/a/saved", 2); }, check, std::span(kAftermaths).first(1));
}

TEST_F(Crash, OfAReaderThatIsTidyingLeavesTheLastSaveWhole) {
  std::optional<SavedDataset> reader;
  const auto prepare = [&] {
    save_numbers("/a/saved", 1, 12);
    reader.emplace("/a/saved", OpenOptions{.file_system = files});
    save_numbers("/a/saved", 1, 2);
  };
  const auto check = [&](bool /*returned*/) {
    EXPECT_EQ(load_numbers("/a/saved"), all_numbers(1, 2));
    expect_saving_again_to_tidy_up();
  };
  at_every_change(prepare, [&] { reader.reset(); }, check);
}

class JobCrash : public Crash {
 protected:
  void run_job(std::uint64_t seed, bool succeed) {
    Store store = open_store();
    Job job = store.job("/checkpoints", "job");
    const StageOptions options{.version = std::to_string(seed)};
    const auto compute_part = [&](std::size_t partition) {
      ++computed;
      return partition_numbers(seed, partition);
    };
    const Dataset parts = job.stage("parts", 3, compute_part, options);
    const auto compute_copy = [&] {
      ++computed;
      return read_numbers(parts);
    };
    const Dataset copy = job.stage("copy", compute_copy, options);
    job.wait();
    durable = !succeed;
    if (succeed) {
      job.succeed();
    }
    EXPECT_EQ(read_numbers(parts), all_numbers(seed));
    EXPECT_EQ(read_numbers(copy), all_numbers(seed));
  }

  void expect_to_resume(std::uint64_t seed) {
    const bool all_saved = std::exchange(durable, false);
    computed = 0;
    run_job(seed, true);
    EXPECT_TRUE(!all_saved || computed == 0);
    EXPECT_EQ(files_under("/checkpoints"), std::vector<std::string>());
  }

  int computed = 0;
  bool durable = false;
};

TEST_F(JobCrash, AnywhereResumesToTheRightAnswer) {
  for (const bool succeed : {false, true}) {
    at_every_change([] {}, [&] { run_job(1, succeed); },
                    [&](bool /*returned*/) { expect_to_resume(1); });
  }
}

TEST_F(JobCrash, OfTheLastReaderOfAFinishedJobBringsNoCheckpointBack) {
  std::optional<SavedDataset> reader;
  const auto prepare = [&] {
    run_job(1, false);
    reader.emplace("/checkpoints/job/parts.stage", OpenOptions{.file_system = files});
    run_job(1, true);
  };
  const auto check = [&](bool /*returned*/) {
    expect_to_resume(1);
    EXPECT_EQ(computed, 4);
  };
  at_every_change(prepare, [&] { reader.reset(); }, check);
}

TEST_F(JobCrash, WhileReplacingStaleStagesNeverMixesTheVersions) {
  const auto prepare = [&] {
    run_job(1, false);
    durable = false;
  };
  for (const std::uint64_t resumed : {1U, 2U}) {
    const auto check = [&](bool /*returned*/) {
      durable = durable && resumed == 2;
      expect_to_resume(resumed);
    };
    at_every_change(
        prepare, [&] { run_job(2, false); }, check, std::span(kAftermaths).subspan(1, 2));
  }
}

}  // namespace
}  // namespace colstash::testing
