// A reader keeps its data, and the old files go when their last reader does.
#include <linux/magic.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <optional>
#include <random>
#include <set>
#include <thread>

#include "blockstore/checkpoint/job_fixture.h"
#include "blockstore/disk/scratch_directory.h"

namespace colstash::testing {
namespace {

namespace fs = std::filesystem;

using Lease = JobFixture;

constexpr std::size_t kFilesOfASave = 4;
const std::string kParts = "/checkpoints/job/parts.stage";

Dataset load_on_disk(Store& store, const std::string& directory) {
  return store.load(directory, {.level = Level::disk_only});
}

TEST_F(Lease, ReadersSurviveSeveralSavesAndTheFilesGoWithTheLastOfEach) {
  save_numbers("/saved", 1);
  Store store = open_store();
  Store other = open_store();
  const Dataset first = load_on_disk(store, "/saved");
  const Dataset twin = load_on_disk(other, "/saved");
  make_numbers(store, 2).save("/saved");
  const Dataset second = load_on_disk(other, "/saved");
  save_numbers("/saved", 3);
  save_numbers("/saved", 4);
  EXPECT_EQ(read_numbers(first), all_numbers(1));
  EXPECT_EQ(store.stats().disk_peak, 0U);
  EXPECT_EQ(files_under("/saved").size(), 3 * kFilesOfASave);

  first.unpersist();
  EXPECT_EQ(read_numbers(twin), all_numbers(1));
  twin.unpersist();
  EXPECT_EQ(files_under("/saved").size(), 2 * kFilesOfASave);
  EXPECT_EQ(read_numbers(second), all_numbers(2));
  other.close();
  EXPECT_EQ(files_under("/saved").size(), kFilesOfASave);
  EXPECT_EQ(load_numbers("/saved"), all_numbers(4));
  EXPECT_EQ(warnings, "");
}

TEST_F(Lease, IsKeptByAnOpenScanAndByABlock) {
  save_numbers("/saved", 1);
  Store store = open_store();
  const Dataset loaded = load_on_disk(store, "/saved");
  std::optional<Scan> scan = loaded.scan();
  std::size_t rows = scan->next()->size();
  loaded.unpersist();
  save_numbers("/saved", 2);
  std::optional<Block> block = SavedDataset("/saved", {.file_system = files}).block(0);
  save_numbers("/saved", 3);
  while (const Column* batch = scan->next()) {
    rows += batch->size();
  }
  EXPECT_EQ(rows, 15U);
  scan.reset();
  EXPECT_EQ(files_under("/saved").size(), 2 * kFilesOfASave);
  block.reset();
  EXPECT_EQ(files_under("/saved").size(), kFilesOfASave);
}

// Few seeds and sizes, so that saves share files and earlier names come back.
TEST_F(Lease, AnyOrderOfSavesAndReadersKeepsJustTheFilesThatAreNeeded) {
  std::mt19937_64 random(1);
  std::vector<SavedDataset> readers;
  save_numbers("/saved", 0);
  for (int step = 0; step < 300; ++step) {
    const std::uint64_t choice = random() % 3;
    if (choice == 0) {
      const std::uint64_t seed = random() % 3;
      save_numbers("/saved", seed, 1 + (random() % 3));
    } else if (choice == 1 && readers.size() < 4) {
      readers.emplace_back("/saved", OpenOptions{.file_system = files});
    } else if (!readers.empty()) {
      readers.erase(readers.begin() + static_cast<std::ptrdiff_t>(random() % readers.size()));
    }
    const std::vector<std::string> present = files_under("/saved", ".block");
    std::set<std::string> needed;
    readers.emplace_back("/saved", OpenOptions{.file_system = files});
    for (const SavedDataset& reader : readers) {
      for (std::size_t partition = 0; partition < reader.manifest().blocks.size(); ++partition) {
        needed.insert(reader.path(partition));
      }
    }
    readers.pop_back();
    ASSERT_EQ(present, std::vector(needed.begin(), needed.end())) << "step " << step;
  }
}

TEST_F(Lease, AReaderThatLeavesAtAnyStepOfASaveLeavesNoLitter) {
  for (int step = 0;; ++step) {
    save_numbers("/saved", 1);
    auto reader = std::make_unique<SavedDataset>("/saved", OpenOptions{.file_system = files});
    save_numbers("/saved", 2);
    // While the save has the gate, a reader would wait for it.
    files->set_hook([&, left = step](Operation /*operation*/, const std::string& path) mutable {
      if (path.find("-lock") == std::string::npos && path.find("-gate") == std::string::npos &&
          left-- == 0) {
        reader.reset();
      }
    });
    save_numbers("/saved", 1);
    files->set_hook(nullptr);
    if (reader) {
      EXPECT_GT(step, 20);
      break;
    }
    ASSERT_EQ(files_under("/saved").size(), kFilesOfASave) << "step " << step;
    ASSERT_EQ(load_numbers("/saved"), all_numbers(1));
  }
}

TEST_F(Lease, ASaveOrAJobWaitsForAReaderThatIsTidying) {
  const auto while_tidying = [&](std::optional<SavedDataset>& reader, const auto& work) {
    std::thread rival;
    std::atomic<int> knocks = 0;
    files->set_hook([&, main = std::this_thread::get_id()](Operation operation, const auto& path) {
      if (std::this_thread::get_id() != main) {
        knocks += static_cast<int>(operation == Operation::lock);
      } else if (operation == Operation::remove && path.ends_with(".block") && !rival.joinable()) {
        rival = std::thread(work);
        while (knocks < 2) {
          std::this_thread::yield();
        }
      }
    });
    reader.reset();
    ASSERT_TRUE(rival.joinable());
    rival.join();
    files->set_hook(nullptr);
  };
  save_numbers("/saved", 1);
  std::optional<SavedDataset> reader(std::in_place, "/saved", OpenOptions{.file_system = files});
  save_numbers("/saved", 2);
  while_tidying(reader, [&] { save_numbers("/saved", 1); });
  EXPECT_EQ(load_numbers("/saved"), all_numbers(1));

  const auto parts = [&](Job& job) { return stage_parts(job, 1); };
  run(parts);
  reader.emplace(kParts, OpenOptions{.file_system = files});
  open_store().job("/checkpoints", "job").succeed();
  while_tidying(reader, [&] { run(parts); });
  EXPECT_EQ(load_numbers(kParts), all_numbers(1));
}

TEST_F(Lease, AFailureToTidyIsNotTheReadersAndTheNextReaderMendsIt) {
  save_numbers("/saved", 1);
  Store store = open_store();
  const Dataset loaded = store.load("/saved");
  save_numbers("/saved", 2);
  files->fail_once(Operation::lock);
  loaded.unpersist();
  EXPECT_EQ(files_under("/saved").size(), 2 * kFilesOfASave);
  EXPECT_EQ(load_numbers("/saved"), all_numbers(2));
  EXPECT_EQ(files_under("/saved").size(), kFilesOfASave);
}

TEST_F(Lease, AReaderThatGotNoneHasItsFilesTakenOverThoughAnotherKeepsThem) {
  save_numbers("/saved", 1);
  std::optional<SavedDataset> other(std::in_place, "/saved", OpenOptions{.file_system = files});
  Store store = open_store();
  files->refuse_leases();
  const Dataset loaded = load_on_disk(store, "/saved");
  files->refuse_leases(false);
  make_numbers(store, 2).save("/saved");
  other.reset();
  EXPECT_EQ(files_under("/saved").size(), kFilesOfASave);
  EXPECT_EQ(read_numbers(loaded), all_numbers(1));
}

TEST_F(Lease, TheDatasetsOfAClosedJobOutliveItsSuccessInAnotherStore) {
  const StageOptions on_disk{.level = Level::disk_only};
  std::vector<Store> stores;
  std::vector<Dataset> datasets;
  for (int computes_then_loads = 0; computes_then_loads < 2; ++computes_then_loads) {
    Job job = stores.emplace_back(open_store()).job("/checkpoints", "job");
    datasets.push_back(stage_parts(job, 1, 3, on_disk));
  }
  open_store().job("/checkpoints", "job").succeed();
  EXPECT_TRUE(fails_with(ErrorCode::not_found, kParts, [&] { load_numbers(kParts); }));
  for (const Dataset& dataset : datasets) {
    EXPECT_EQ(read_numbers(dataset), all_numbers(1));
    dataset.unpersist();
  }
  EXPECT_EQ(files->list("/checkpoints"), std::vector<std::string>());
}

TEST_F(Lease, TheNextRunNeitherTakesNorRemovesWhatAFinishedJobLeftForAReader) {
  const auto parts = [&](Job& job) { return stage_parts(job, 1); };
  for (const bool reader_leaves : {false, true}) {
    failing_partition.reset();
    run(parts);
    Store store = open_store();
    const Dataset loaded = load_on_disk(store, kParts);
    open_store().job("/checkpoints", "job").succeed();

    failing_partition = 2;
    EXPECT_THROW(run(parts), std::runtime_error);
    EXPECT_EQ(computed, 2);
    EXPECT_EQ(read_numbers(loaded), all_numbers(1));
    if (reader_leaves) {
      loaded.unpersist();
    }
    failing_partition.reset();
    EXPECT_EQ(run(parts), all_numbers(1));
    EXPECT_EQ(computed, 1);

    open_store().job("/checkpoints", "job").succeed();
    if (!reader_leaves) {
      EXPECT_EQ(read_numbers(loaded), all_numbers(1));
      loaded.unpersist();
    }
    EXPECT_EQ(files->list("/checkpoints"), std::vector<std::string>());
  }
}

TEST_F(Lease, AStaleStagesFilesStayForTheirReaderAndGoByTheEndOfTheJob) {
  run([&](Job& job) { return stage_parts(job, 1); });
  Store store = open_store();
  const Dataset loaded = load_on_disk(store, kParts);
  run([&](Job& job) {
    const Dataset parts = stage_parts(job, 2, 3, {.version = "2"});
    job.wait();
    EXPECT_EQ(read_numbers(loaded), all_numbers(1));
    loaded.unpersist();
    return parts;
  });
  EXPECT_EQ(files_under("/checkpoints").size(), kFilesOfASave);
}

// On the operating system's files.
class RealLease : public ::testing::Test {
 protected:
  void save(std::uint64_t seed) const {
    Store store({.threads = 1});
    make_numbers(store, seed).save(saved);
  }
  std::size_t file_count() const { return posix_file_system()->list(saved).size(); }

  // Runs `work` in a child process, which ends with 0 if it returns true.
  static pid_t start(const std::function<bool()>& work) {
    const pid_t child = ::fork();
    if (child == 0) {
      try {
        ::_exit(work() ? 0 : 1);
      } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        ::_exit(2);
      }
    }
    return child;
  }
  static int wait_for(pid_t child, int options = 0) {
    int status = -1;
    ::waitpid(child, &status, options);
    return status;
  }

  // Loads and reads until `done`.
  void read_until(Store& store, const std::function<bool()>& done) const {
    while (!done()) {
      const Dataset loaded = load_on_disk(store, saved);
      const Numbers found = read_numbers(loaded);
      loaded.unpersist();
      ASSERT_TRUE(found == all_numbers(0) || found == all_numbers(1) || found == all_numbers(2));
    }
  }

  const ScratchDirectory scratch;
  const std::string saved = scratch / "saved";
};

TEST_F(RealLease, ALoadThatRacesSavesInItsOwnStoreAlwaysReadsOneOfThem) {
  save(0);
  Store store({.threads = 1});
  const std::vector datasets = {make_numbers(store, 0), make_numbers(store, 1),
                                make_numbers(store, 2)};
  std::atomic<bool> done = false;
  {
    const std::jthread saver([&] {
      for (std::size_t turn = 1; turn <= 40; ++turn) {
        EXPECT_NO_THROW(datasets[turn % 3].save(saved));
      }
      done = true;
    });
    read_until(store, [&] { return done.load(); });
  }
  EXPECT_EQ(file_count(), kFilesOfASave);
}

TEST_F(RealLease, ALoadThatRacesSavesInAnotherProcessAlwaysReadsOneOfThem) {
  save(0);
  const pid_t saver = start([&] {
    for (std::uint64_t turn = 1; turn <= 40; ++turn) {
      save(turn % 3);
    }
    return true;
  });
  Store store({.threads = 1});
  int status = -1;
  read_until(store, [&] { return (status = wait_for(saver, WNOHANG)) != -1; });
  EXPECT_EQ(status, 0);
  EXPECT_EQ(file_count(), kFilesOfASave);
}

TEST_F(RealLease, AForkedChildIsAReaderAndItsFilesGoAfterItIsKilled) {
  for (const bool by_a_save : {true, false}) {
    save(1);
    std::optional<SavedDataset> reader(std::in_place, saved);
    const pid_t child = start([] { return ::pause() == 0; });
    reader.reset();
    save(2);
    EXPECT_EQ(file_count(), 2 * kFilesOfASave);
    ::kill(child, SIGKILL);
    wait_for(child);
    if (by_a_save) {
      save(3);
    } else {
      EXPECT_EQ(SavedDataset(saved).manifest().rows(), 15U);
    }
    EXPECT_EQ(file_count(), kFilesOfASave);
  }
}

TEST_F(RealLease, AForkedChildThatLetsGoTakesNothingFromItsParent) {
  save(1);
  std::optional<SavedDataset> reader(std::in_place, saved);
  const auto let_go = [&] {
    reader.reset();
    return true;
  };
  EXPECT_EQ(wait_for(start(let_go)), 0);
  save(2);
  EXPECT_EQ(reader->block(2).count(), 5U);
}

TEST_F(RealLease, NeedsNoRightToWrite) {
  save(1);
  const auto allow = [&](fs::perms directory, fs::perms file) {
    fs::permissions(scratch.path(), fs::perms{0755});
    fs::permissions(saved, directory);
    for (const auto& entry : fs::directory_iterator(saved)) {
      fs::permissions(entry, file);
    }
  };
  allow(fs::perms{0555}, fs::perms{0444});
  const pid_t child = start([&] {
    constexpr uid_t kNobody = 65534;
    if (::geteuid() == 0 && ::setuid(kNobody) != 0) {
      return false;
    }
    std::optional<SavedDataset> reader(std::in_place, saved);
    ::raise(SIGSTOP);
    const bool whole = reader->block(2).count() == 5;
    reader.reset();
    return whole;
  });
  ASSERT_TRUE(WIFSTOPPED(wait_for(child, WUNTRACED)));
  allow(fs::perms{0755}, fs::perms{0644});
  save(2);
  allow(fs::perms{0555}, fs::perms{0444});
  ::kill(child, SIGCONT);
  EXPECT_EQ(wait_for(child), 0);
  allow(fs::perms{0755}, fs::perms{0644});
}

TEST_F(RealLease, AManifestThatIsASymbolicLinkLoads) {
  save(1);
  fs::rename(saved + "/manifest", scratch / "blob");
  fs::create_symlink(scratch / "blob", saved + "/manifest");
  const SavedDataset reader(saved);
  save(2);
  EXPECT_EQ(reader.block(2).count(), 5U);
}

TEST_F(RealLease, ThousandsOfDatasetsLoadWithFewDescriptors) {
  save(1);
  const pid_t child = start([&] {
    const rlimit few{64, 64};
    ::setrlimit(RLIMIT_NOFILE, &few);
    Store store({.threads = 1});
    std::vector<Dataset> loaded;
    loaded.reserve(2000);
    for (int index = 0; index < 2000; ++index) {
      loaded.push_back(store.load(saved, {.name = std::to_string(index)}));
    }
    // The last has a lease of its own, except on overlayfs, where only the first few do.
    struct statfs disk = {};
    if (::statfs(saved.c_str(), &disk) == 0 && disk.f_type != OVERLAYFS_SUPER_MAGIC) {
      for (const Dataset& dataset : std::span(loaded).first(loaded.size() - 1)) {
        dataset.unpersist();
      }
    }
    save(2);
    const bool whole = read_numbers(loaded.back()) == all_numbers(1);
    store.close();
    return whole;
  });
  EXPECT_EQ(wait_for(child), 0);
  EXPECT_EQ(file_count(), kFilesOfASave);
}

}  // namespace
}  // namespace colstash::testing
