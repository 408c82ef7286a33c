#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <latch>
#include <optional>
#include <set>
#include <stdexcept>
#include <thread>

#include "blockstore/checkpoint/checkpoint_fixture.h"
#include "blockstore/disk/scratch_directory.h"
#include "serde/format/footer_layout.h"

namespace colstash::testing {
namespace {

enum class Novelty { version, feature };

// Changes a block as a later release would, leaving its checksums right.
std::vector<std::byte> made_newer(std::vector<std::byte> block, Novelty novelty) {
  const std::span<std::byte> trailer = std::span(block).last(detail::kTrailerSize);
  const std::span<std::byte> footer = std::span(block).last(detail::footer_size(trailer));
  if (novelty == Novelty::version) {
    block[offsetof(detail::FileHeader, version)] = std::byte{2};
    footer[offsetof(detail::FooterHead, version)] = std::byte{2};
  } else {
    const std::size_t chunks = detail::Footer(footer).chunk_count();
    const std::size_t table = sizeof(detail::FooterHead) + (chunks * sizeof(detail::SegmentEntry));
    std::ranges::copy(std::as_bytes(std::span(std::string_view("\1\2zz"))), &footer[table]);
  }
  detail::store(&trailer[offsetof(detail::Trailer, checksum)],
                detail::checksum(footer.first(footer.size() - trailer.size())));
  return block;
}

class Jobs : public CheckpointFixture {
 protected:
  Dataset stage(Job& job, const std::string& name, std::uint64_t seed, StageOptions options = {}) {
    const auto compute = [&] {
      ++computed;
      return all_numbers(seed);
    };
    return job.stage(name, compute, std::move(options));
  }

  Dataset stage_parts(Job& job, std::uint64_t seed, std::size_t partitions = 3,
                      StageOptions options = {}, std::size_t rows = 5) {
    const auto compute = [&](std::size_t partition) {
      if (partition == failing_partition) {
        throw std::runtime_error("the source is down");
      }
      ++computed;
      return partition_numbers(seed, partition, rows);
    };
    return job.stage("parts", partitions, compute, std::move(options));
  }

  // One run of the job "job", in a store of its own, which ends without succeeding.
  Numbers run(const std::function<Dataset(Job&)>& body) {
    computed = 0;
    Store store = open_store();
    Job job = store.job("/checkpoints", "job");
    return read_numbers(body(job));
  }

  // Keeps every write under /checkpoints waiting until open_gate().
  void close_gate() {
    files->set_hook([this](Operation operation, const std::string& path) {
      if (operation == Operation::append && path.starts_with("/checkpoints")) {
        gate_open.wait(false);
      }
    });
  }
  void open_gate() {
    gate_open = true;
    gate_open.notify_all();
  }

  std::atomic<int> computed = 0;
  std::optional<std::size_t> failing_partition;
  std::atomic<bool> gate_open = false;
};

TEST_F(Jobs, AStageIsComputedOnceAndLoadedByTheNextRun) {
  EXPECT_EQ(run([&](Job& job) { return stage(job, "words", 1); }), all_numbers(1));
  EXPECT_EQ(computed, 1);
  EXPECT_EQ(run([&](Job& job) { return stage(job, "words", 2); }), all_numbers(1));
  EXPECT_EQ(computed, 0);
  EXPECT_EQ(load_numbers("/checkpoints/job/words.stage"), all_numbers(1));
}

TEST_F(Jobs, AStageReturnsBeforeItIsSavedAndItsBlocksAreNeverDroppedMeanwhile) {
  Store store = open_store({.threads = 2});
  Job job = store.job("/checkpoints", "job");
  close_gate();
  const Dataset whole = stage(job, "words", 1, {.level = Level::memory_only});
  const Dataset parts = stage_parts(job, 2, 3, {.level = Level::memory_only});
  store.evict(1U << 30);
  EXPECT_EQ(read_numbers(whole), all_numbers(1));
  parts.unpersist();
  EXPECT_TRUE(files_under("/checkpoints", ".block").empty());

  open_gate();
  job.wait();
  store.evict(1U << 30);
  EXPECT_EQ(read_numbers(whole), all_numbers(1));
  EXPECT_EQ(load_numbers("/checkpoints/job/parts.stage"), all_numbers(2));
  EXPECT_EQ(computed, 4);
}

TEST_F(Jobs, AnInterruptedStageKeepsThePartitionsThatItFinished) {
  failing_partition = 3;
  EXPECT_THROW(run([&](Job& job) { return stage_parts(job, 1, 5); }), std::runtime_error);
  EXPECT_EQ(computed, 3);
  EXPECT_TRUE(files_under("/checkpoints", "manifest").empty());
  failing_partition.reset();
  EXPECT_EQ(run([&](Job& job) { return stage_parts(job, 1, 5); }), all_numbers(1, 5));
  EXPECT_EQ(computed, 2);
  EXPECT_EQ(load_numbers("/checkpoints/job/parts.stage"), all_numbers(1, 5));
}

TEST_F(Jobs, AStageThatThrewCanBeTriedAgainInTheSameJob) {
  Store store = open_store({.threads = 2});
  Job job = store.job("/checkpoints", "job");
  failing_partition = 3;
  EXPECT_THROW(stage_parts(job, 1, 5), std::runtime_error);
  EXPECT_TRUE(store.datasets().empty());
  failing_partition.reset();
  const Dataset parts = stage_parts(job, 1, 5);
  EXPECT_EQ(parts.name(), "job/parts");
  EXPECT_EQ(read_numbers(parts), all_numbers(1, 5));
  EXPECT_EQ(computed, 5);
}

TEST_F(Jobs, APartitionUnderWayWhenAnotherFailsIsFinishedAndSaved) {
  Store store = open_store({.threads = 2});
  Job job = store.job("/checkpoints", "job");
  std::atomic<int> started = 0;
  std::atomic<bool> thrown = false;
  // The helper goes on only once the caller, whose partition has failed, is waiting for it.
  const auto compute = [&, caller = std::this_thread::get_id()](std::size_t partition) {
    ++started;
    started.notify_all();
    if (std::this_thread::get_id() == caller) {
      started.wait(1);
      thrown = true;
      throw std::runtime_error("the source is down");
    }
    gate_open.wait(false);
    return partition_numbers(1, partition);
  };
  const auto on_progress = [&](const Progress& /*progress*/) {
    if (thrown) {
      open_gate();
    }
  };
  EXPECT_THROW(job.stage("parts", 2, compute, {.control = {.on_progress = on_progress}}),
               std::runtime_error);
  job.wait();
  EXPECT_EQ(files_under("/checkpoints", ".block").size(), 1U);
}

TEST_F(Jobs, AnotherVersionKeyTypeOrPartitionCountMakesAStageStale) {
  run([&](Job& job) { return stage(job, "parts", 1, {.version = "a"}); });
  EXPECT_EQ(run([&](Job& job) { return stage(job, "parts", 2, {.version = "b"}); }),
            all_numbers(2));
  EXPECT_EQ(run([&](Job& job) { return stage_parts(job, 3, 1, {.version = "b"}); }),
            all_numbers(3, 1));
  EXPECT_EQ(run([&](Job& job) { return stage_parts(job, 4, 2, {.version = "b"}); }),
            all_numbers(4, 2));
  EXPECT_EQ(files_under("/checkpoints").size(), 3U);

  Store store = open_store();
  Job job = store.job("/checkpoints", "job");
  const auto texts = job.stage(
      "parts", 2, [](std::size_t /*partition*/) { return std::vector<std::string>{"text"}; },
      {.version = "b"});
  EXPECT_EQ(texts.schema(), schema_of<std::string>());
  EXPECT_EQ(texts.count(), 2U);
}

TEST_F(Jobs, AskingAgainGivesTheSameDatasetUnlessTheVersionChanged) {
  Store store = open_store();
  Job job = store.job("/checkpoints", "job");
  const Dataset first = stage(job, "words", 1);
  EXPECT_EQ(stage(job, "words", 2).name(), first.name());
  first.unpersist();
  const Dataset again = stage(job, "words", 2);
  EXPECT_EQ(computed, 1);

  const Dataset changed = stage(job, "words", 3, {.version = "new"});
  job.wait();
  store.evict(1U << 30);
  EXPECT_EQ(changed.name(), "job/words#2");
  EXPECT_EQ(read_numbers(changed), all_numbers(3));
  EXPECT_EQ(read_numbers(again), all_numbers(1));
}

TEST_F(Jobs, ThreadsThatAskForOneStageComputeItOnce) {
  Store store = open_store({.threads = 2});
  Job job = store.job("/checkpoints", "job");
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&] {
      EXPECT_EQ(read_numbers(stage_parts(job, 1, 6)), all_numbers(1, 6));
      EXPECT_EQ(read_numbers(stage(job, "words", 2)), all_numbers(2));
    });
  }
  threads.clear();
  EXPECT_EQ(computed, 7);
}

TEST_F(Jobs, AStageMayStageAnotherButNotItselfNorEndTheJob) {
  Store store = open_store();
  Job job = store.job("/checkpoints", "job");
  const auto outer = [&] {
    EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "outer", [&] { stage(job, "outer", 2); }));
    EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "outer", [&] { job.succeed(); }));
    return read_numbers(stage(job, "inner", 1));
  };
  EXPECT_EQ(read_numbers(job.stage("outer", outer)), all_numbers(1));
}

TEST_F(Jobs, StagesThatAskForEachOtherFromTwoThreadsGetAnErrorAndNotAHang) {
  Store store = open_store();
  Job job = store.job("/checkpoints", "job");
  std::latch both_started(2);
  std::atomic<int> refused = 0;
  const auto ask = [&](const std::string& own, const std::string& other) {
    const auto compute = [&] {
      both_started.arrive_and_wait();
      try {
        stage(job, other, 1);
      } catch (const Error& error) {
        EXPECT_NE(std::string(error.what()).find("through stage '" + own), std::string::npos);
        ++refused;
      }
      return all_numbers(1);
    };
    EXPECT_EQ(read_numbers(job.stage(own, compute)), all_numbers(1));
  };
  std::thread second(ask, "b", "a");
  ask("a", "b");
  second.join();
  EXPECT_EQ(refused, 1);
}

TEST_F(Jobs, OnlyWhatIsDamagedIsComputedAgain) {
  const auto both = [&](Job& job) {
    EXPECT_EQ(read_numbers(stage(job, "words", 1)), all_numbers(1));
    return stage_parts(job, 2, 4);
  };
  run(both);
  const std::vector<std::string> parts = files_under("/checkpoints/job/parts.stage", ".block");
  const std::string words = files_under("/checkpoints/job/words.stage", ".block").at(0);
  const std::vector<std::pair<int, std::function<void()>>> damages = {
      {1, [&] { flip_byte(parts[1], 30); }},
      {1, [&] { flip_byte(parts[1], offsetof(detail::FileHeader, version), 2); }},
      {1, [&] { files->remove(parts[0]); }},
      {1, [&] { files->overwrite(parts[2], files->contents(parts[3])); }},
      {0, [&] { flip_byte("/checkpoints/job/parts.stage/manifest", 8, 2); }},
      {1, [&] { flip_byte(words, 30); }},
      {1, [&] { files->overwrite("/checkpoints/job/words.stage/manifest", {}); }},
  };
  for (const auto& [recomputed, damage] : damages) {
    damage();
    EXPECT_EQ(run(both), all_numbers(2, 4));
    EXPECT_EQ(computed, recomputed);
    EXPECT_EQ(load_numbers("/checkpoints/job/parts.stage"), all_numbers(2, 4));
    EXPECT_EQ(load_numbers("/checkpoints/job/words.stage"), all_numbers(1));
  }
  EXPECT_NE(warnings.find(parts[1]), std::string::npos);
}

TEST_F(Jobs, ABlockFromALaterReleaseIsRefusedAndNeitherComputedAgainNorRemoved) {
  const std::vector<std::function<Dataset(Job&)>> bodies = {
      [&](Job& job) { return stage(job, "words", 1); },
      [&](Job& job) { return stage_parts(job, 1); }};
  for (const Novelty novelty : {Novelty::version, Novelty::feature}) {
    for (const auto& body : bodies) {
      files = std::make_shared<FaultyFileSystem>();
      run(body);
      const std::vector<std::string> before = files_under("/checkpoints");
      const std::string path = files_under("/checkpoints", ".block").at(0);
      const std::vector<std::byte> newer = made_newer(files->contents(path), novelty);
      files->overwrite(path, newer);

      EXPECT_TRUE(fails_with(ErrorCode::unsupported, path, [&] { run(body); }));
      EXPECT_EQ(computed, 0);
      EXPECT_EQ(files_under("/checkpoints"), before);
      EXPECT_EQ(files->contents(path), newer);
    }
  }
  EXPECT_EQ(warnings, "");
}

TEST_F(Jobs, AStageOfMorePartitionsThanCanBeListedIsRefused) {
  const auto body = [](Job& job) {
    return job.stage("parts", 1'000'000'000'000, [](std::size_t) { return std::vector{1}; });
  };
  EXPECT_TRUE(fails_with(ErrorCode::limit_exceeded, "'parts'", [&] { run(body); }));
}

TEST_F(Jobs, SuccessRemovesItsCheckpointsAndNothingElse) {
  run([&](Job& job) { return stage(job, "unused-now", 9); });
  run([&](Job& job) { return stage(job, "words", 1); });
  save_numbers("/checkpoints/job/output", 3);
  files->overwrite("/checkpoints/job/words.stage/notes.txt", {});
  Store store = open_store();
  {
    Job other = store.job("/checkpoints", "job-2");
    stage(other, "words", 4);
  }
  std::vector<std::string> kept = files_under("/checkpoints");
  std::erase_if(kept, [](const std::string& path) {
    return path.starts_with("/checkpoints/job/") && path.find(".stage/") != std::string::npos &&
           !path.ends_with(".txt");
  });

  Job job = store.job("/checkpoints", "job");
  stage_parts(job, 2);
  job.succeed();
  EXPECT_EQ(files_under("/checkpoints"), kept);
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "ended", [&] { stage(job, "late", 1); }));
}

TEST_F(Jobs, SuccessKeepsAFileThatIsOnlyNamedLikeAManifest) {
  const std::string theirs = "/checkpoints/job/words.stage/manifest";
  run([&](Job& job) { return stage(job, "words", 1); });
  for (const std::string& path : files_under("/checkpoints/job/words.stage")) {
    files->remove(path);
  }
  files->overwrite(theirs, {});
  Store store = open_store();
  store.job("/checkpoints", "job").succeed();
  EXPECT_EQ(files_under("/checkpoints"), std::vector{theirs});
}

TEST_F(Jobs, DatasetsStayReadableAfterSuccessThoughTheyExceedTheBudget) {
  for (const Level level : {Level::memory_only, Level::memory_and_disk, Level::disk_only}) {
    for (const bool succeed : {false, true}) {
      Store store = open_store({.memory_limit = 1U << 20, .threads = 2});
      Job job = store.job("/checkpoints", "job");
      const Dataset words = stage(job, "words", 1, {.level = level});
      const Dataset parts = stage_parts(job, 2, 12, {.level = level}, 15'000);
      succeed ? job.succeed() : job.close();
      store.evict(1U << 30);
      EXPECT_EQ(read_numbers(words), all_numbers(1));
      EXPECT_TRUE(read_numbers(parts) == all_numbers(2, 12, 15'000));
    }
    EXPECT_EQ(computed.exchange(0), 13);
    EXPECT_TRUE(files->list("/checkpoints").empty());
  }
}

TEST_F(Jobs, ABackgroundFailureSurfacesAtWaitOrElseAtTheEnd) {
  const std::vector<std::function<void(Job&)>> endings = {
      [](Job& job) { job.wait(); }, [](Job& job) { job.succeed(); }, [](Job& job) { job.close(); }};
  for (const auto& ending : endings) {
    files = std::make_shared<FaultyFileSystem>();
    Store store = open_store({.threads = 2});
    Job job = store.job("/checkpoints", "job");
    stage(job, "saved", 1);
    job.wait();
    files->fail_once(Operation::append, ErrorCode::disk_full);
    const Dataset unsaved = stage(job, "unsaved", 2, {.level = Level::memory_only});
    EXPECT_TRUE(fails_with(ErrorCode::disk_full, "'unsaved'", [&] { ending(job); }));
    job.close();
    store.evict(1U << 30);
    EXPECT_EQ(read_numbers(unsaved), all_numbers(2));
    EXPECT_EQ(files_under("/checkpoints").size(), 2U);
  }
  EXPECT_EQ(warnings, "");

  files->fail_once(Operation::sync);
  run([&](Job& job) { return stage_parts(job, 2); });
  EXPECT_NE(warnings.find("'parts'"), std::string::npos);
}

TEST_F(Jobs, WaitCanBeCancelled) {
  Store store = open_store({.threads = 2});
  Job job = store.job("/checkpoints", "job");
  close_gate();
  stage(job, "words", 1);
  const CancelToken token;
  const Control control{token, [&](const Progress& /*progress*/) { token.cancel(); }};
  EXPECT_TRUE(fails_with(ErrorCode::cancelled, "", [&] { job.wait(control); }));
  open_gate();
  job.wait();
  EXPECT_EQ(load_numbers("/checkpoints/job/words.stage"), all_numbers(1));
}

TEST_F(Jobs, AJobMayOutliveItsStore) {
  std::optional<Store> store = open_store({.threads = 2});
  Job job = store->job("/checkpoints", "job");
  stage_parts(job, 1);
  store.reset();
  EXPECT_TRUE(fails_with(ErrorCode::closed, "", [&] { stage(job, "late", 2); }));
  job.close();
  EXPECT_EQ(load_numbers("/checkpoints/job/parts.stage"), all_numbers(1));
}

TEST_F(Jobs, UntypedStagesTakeArrowStreamsAndPartitionsWithNoRows) {
  const auto body = [&](Job& job) {
    const auto sparse = [&](std::size_t partition, PartitionOutput& output) {
      ++computed;
      partition == 1 ? output.write(all_numbers(1)) : output.write_nothing();
    };
    const Dataset parts = job.stage("parts", 3, sparse);
    const Dataset copy = job.stage("copy", [&](StageOutput& output) {
      ++computed;
      output.write_arrow(export_stream(parts.scan()).get());
    });
    EXPECT_EQ(copy.max("value"), parts.max("value"));
    EXPECT_EQ(copy.count(), 15U);
    return parts;
  };
  EXPECT_EQ(run(body), all_numbers(1));
  EXPECT_EQ(computed, 4);
  EXPECT_EQ(run(body), all_numbers(1));
  EXPECT_EQ(computed, 0);

  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "silent", [&] {
    run([](Job& job) { return job.stage("silent", [](StageOutput& /*output*/) {}); });
  }));
}

TEST_F(Jobs, NoNameReachesOutsideTheJobsDirectoryOrCollidesWithAnother) {
  const ScratchDirectory scratch;
  const std::vector<std::string> names = {"a",
                                          "A",
                                          "%41",
                                          "..",
                                          "../../up",
                                          "/etc/x",
                                          "a/b",
                                          "\u00e9",
                                          "e\u0301",
                                          std::string("a\0b", 3),
                                          std::string(5000, 'x') + "1",
                                          std::string(5000, 'x') + "2"};
  Store store({.threads = 1});
  std::set<std::string> folded;
  for (const std::string& id : names) {
    const Job job = store.job(scratch / "ids", id);
    std::string directory = job.directory();
    EXPECT_EQ(std::filesystem::canonical(directory).parent_path(), scratch / "ids");
    std::ranges::transform(directory, directory.begin(), ::tolower);
    EXPECT_TRUE(folded.insert(directory).second) << directory;
  }
  for (const bool succeed : {false, true}) {
    Job job = store.job(scratch / "stages", "..");
    for (std::size_t index = 0; index < names.size(); ++index) {
      EXPECT_EQ(read_numbers(stage(job, names[index], index)), all_numbers(index));
    }
    job.wait();
    for (const SavedPath& found : find_saved(scratch.path())) {
      EXPECT_EQ(std::filesystem::path(found.path).parent_path(), job.directory());
    }
    succeed ? job.succeed() : job.close();
  }
  EXPECT_EQ(computed, static_cast<int>(names.size()));
  EXPECT_EQ(scratch.entries(), (std::vector{scratch / "ids", scratch / "stages"}));
  EXPECT_TRUE(
      fails_with(ErrorCode::invalid_argument, "empty", [&] { store.job(scratch.path(), ""); }));
}

TEST_F(Jobs, ALinkInPlaceOfAStageIsNeitherWrittenNorCleanedThrough) {
  const ScratchDirectory scratch;
  Store store({.threads = 1});
  make_numbers(store, 1).save(scratch / "precious");
  Job job = store.job(scratch / "checkpoints", "job");
  std::filesystem::create_symlink(scratch / "precious", job.directory() + "/words.stage");
  EXPECT_TRUE(
      fails_with(ErrorCode::already_exists, "words.stage", [&] { stage(job, "words", 2); }));
  job.succeed();
  EXPECT_EQ(read_numbers(store.load(scratch / "precious")), all_numbers(1));
}

TEST_F(Jobs, ASecondLiveUserOfAnIdIsRefusedAndAForkedChildDisturbsNothing) {
  const ScratchDirectory scratch;
  const auto refused = [&] {
    Store other({.threads = 1});
    return fails_with(ErrorCode::already_exists, "'job'",
                      [&] { other.job(scratch.path(), "job"); });
  };
  Store store({.threads = 1});
  std::optional<Job> job = store.job(scratch.path(), "job");
  const pid_t child = ::fork();
  if (child == 0) {
    const bool right = refused() && fails_with(ErrorCode::closed, "", [&] { job->succeed(); });
    job.reset();
    ::_exit(right ? 0 : 1);
  }
  int status = -1;
  ::waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(refused());
  job->close();
  EXPECT_FALSE(refused());
}

}  // namespace
}  // namespace colstash::testing
