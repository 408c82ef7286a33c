// Stages that map over items, and whose checkpoints go by item.
#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <random>

#include "blockstore/checkpoint/job_fixture.h"
#include "blockstore/disk/scratch_directory.h"

namespace colstash::testing {
namespace {

using Days = std::vector<std::size_t>;

constexpr const char* kDays = "/checkpoints/job/days.stage";

Numbers numbers_of(const Days& days, std::uint64_t seed = 1) {
  Numbers all;
  for (const std::size_t day : days) {
    std::ranges::copy(partition_numbers(seed, day), std::back_inserter(all));
  }
  return all;
}

class MappedStage : public JobFixture {
 protected:
  Dataset map_days(Job& job, const Days& days, std::uint64_t seed = 1) {
    const auto compute = [&](std::size_t day) {
      if (day == failing_partition) {
        throw std::runtime_error("the source is down");
      }
      ++computed;
      return partition_numbers(seed, day);
    };
    return job.map("days", days, compute, {.version = std::to_string(seed)});
  }

  Dataset map_copies(Job& job, const Dataset& over, StageOptions options = {}) {
    const auto compute = [&](const Block& block) {
      ++computed;
      Numbers numbers;
      for (const std::int64_t number : block.records<std::int64_t>()) {
        numbers.push_back(number);
      }
      return numbers;
    };
    return job.map("copies", over, compute, std::move(options));
  }

  // Returns how many partitions the two stages computed.
  int run_days(const Days& days, std::uint64_t seed = 1) {
    EXPECT_EQ(run([&](Job& job) { return map_copies(job, map_days(job, days, seed)); }),
              numbers_of(days, seed));
    return computed;
  }
};

TEST_F(MappedStage, OnlyNewItemsAreComputedWhereverTheyStand) {
  EXPECT_EQ(run_days({2, 4}), 4);
  EXPECT_EQ(run_days({2, 4}), 0);
  EXPECT_EQ(run_days({2, 4, 5}), 2);
  EXPECT_EQ(run_days({1, 2, 3, 4, 5}), 4);
  EXPECT_EQ(run_days({5, 3, 1}), 0);
  EXPECT_EQ(load_numbers(kDays), numbers_of({5, 3, 1}));
  EXPECT_EQ(files_under(kDays, ".block").size(), 3U);
  EXPECT_EQ(run_days({5, 5, 3}), 2);
  EXPECT_EQ(run_days({}), 0);
  EXPECT_EQ(files_under("/checkpoints", ".block").size(), 0U);
  EXPECT_EQ(warnings, "");
}

TEST_F(MappedStage, AnyHistoryOfListsVersionsAndFailuresGivesTheRightRows) {
  std::mt19937 random(7);
  std::uint64_t seed = 1;
  for (int round = 0; round < 150; ++round) {
    Days days(random() % 6);
    std::ranges::generate(days, [&] { return random() % 8; });
    seed = random() % 5 == 0 ? 3 - seed : seed;
    if (!days.empty() && random() % 3 == 0) {
      days.insert(days.begin() + static_cast<std::ptrdiff_t>(random() % days.size()), 99);
      failing_partition = 99;
      EXPECT_THROW(run_days(days, seed), std::runtime_error);
    } else {
      run_days(days, seed);
      EXPECT_EQ(run_days(days, seed), 0);
      EXPECT_EQ(files_under("/checkpoints", ".block").size(), 2 * days.size());
    }
  }
  EXPECT_EQ(warnings, "");
}

TEST_F(MappedStage, AnInterruptedRunKeepsOldAndNewItems) {
  run_days({1, 2});
  failing_partition = 4;
  EXPECT_THROW(run_days({3, 4, 1, 2}), std::runtime_error);
  failing_partition.reset();
  run([&](Job& job) {
    Dataset days = map_days(job, {1, 2, 3, 4});
    EXPECT_EQ(job.why_computed("days"), "1 of its 4 items had no checkpoint");
    return days;
  });
  EXPECT_EQ(computed, 1);
}

TEST_F(MappedStage, ADamagedItemAloneIsComputedAgain) {
  run_days({1, 2, 3});
  flip_byte(files_under(kDays, ".block").at(1), 30);
  EXPECT_EQ(run_days({1, 2, 3}), 1);
}

TEST_F(MappedStage, ANumberedStageAndAMappedOneNeverShareCheckpoints) {
  const auto numbered = [](Job& job) {
    const auto compute = [](std::size_t day) { return partition_numbers(2, day); };
    return job.stage("days", 2, compute, {.version = "1"});
  };
  EXPECT_EQ(run(numbered), numbers_of({0, 1}, 2));
  EXPECT_EQ(run_days({0, 1}), 4);
  EXPECT_EQ(run(numbered), numbers_of({0, 1}, 2));
}

TEST_F(MappedStage, AskingAgainInOneRunWithAnotherListComputesTheDifference) {
  Store store = open_store();
  Job job = store.job("/checkpoints", "job");
  const Dataset before = map_days(job, {1, 2});
  EXPECT_EQ(map_days(job, {1, 2}).name(), before.name());
  EXPECT_EQ(read_numbers(map_days(job, {3, 2})), numbers_of({3, 2}));
  EXPECT_EQ(computed, 3);
  store.evict(1U << 30);
  EXPECT_EQ(read_numbers(before), numbers_of({1, 2}));
}

TEST_F(MappedStage, AnItemThatNamesAFileFollowsIt) {
  const ScratchDirectory scratch;
  const std::vector<std::filesystem::path> paths = {scratch / "a", scratch / "b"};
  const auto body = [&](Job& job) {
    return job.map("files", paths, [&](const std::filesystem::path& path) {
      ++computed;
      std::int64_t number = -1;
      std::ifstream(path) >> number;
      return Numbers{number};
    });
  };
  std::ofstream(paths[0]) << 1;
  EXPECT_EQ(run(body), (Numbers{1, -1}));
  std::ofstream(paths[1]) << 2;
  EXPECT_EQ(run(body), (Numbers{1, 2}));
  EXPECT_EQ(computed, 1);
  std::ofstream(paths[0]) << 33;
  EXPECT_EQ(run(body), (Numbers{33, 2}));
  EXPECT_EQ(computed, 1);
}

TEST_F(MappedStage, DaysAreItems) {
  using namespace std::chrono_literals;
  std::vector<std::chrono::year_month_day> days = {2024y / 2 / 28};
  const auto body = [&](Job& job) {
    return job.map("days", days, [&](std::chrono::year_month_day day) {
      ++computed;
      return Numbers{static_cast<unsigned>(day.day())};
    });
  };
  run(body);
  days.push_back(2024y / 2 / 29);
  EXPECT_EQ(run(body), (Numbers{28, 29}));
  EXPECT_EQ(computed, 1);
}

TEST_F(MappedStage, ItFollowsAStageThatIsReadBeforeItOrByItAndNoOther) {
  enum class Read { never, before, inside };
  for (const Read read : {Read::never, Read::before, Read::inside}) {
    files = std::make_shared<FaultyFileSystem>();
    const auto run_with = [&](std::int64_t rate, const Days& days) {
      return run([&](Job& job) {
        const Dataset rates =
            job.stage("rates", [&] { return Numbers{rate}; }, {.version = std::to_string(rate)});
        const Numbers early = read == Read::before ? read_numbers(rates) : Numbers{0};
        return job.map("days", days, [&](std::size_t day) {
          ++computed;
          return read == Read::inside && day == 1 ? read_numbers(rates) : early;
        });
      });
    };
    run_with(5, {1});
    run_with(5, {1, 2});  // in which the item that read it is only loaded
    EXPECT_EQ(computed, 1);
    EXPECT_EQ(run_with(6, {1, 2}).front(), read == Read::never ? 0 : 6);
    EXPECT_EQ(computed, read == Read::never ? 0 : 2);
  }
}

TEST_F(MappedStage, NamedInputsTakeThePlaceOfReads) {
  for (const Days& list : {Days{1}, Days{1, 2}}) {
    run([&](Job& job) {
      const Dataset days = map_days(job, list);
      EXPECT_EQ(read_numbers(days), numbers_of(list));
      return map_copies(job, days, {.inputs = std::vector<Dataset>()});
    });
    EXPECT_EQ(computed, 2);
  }
}

TEST_F(MappedStage, AWholeStageAfterItFollowsItsRows) {
  for (const Days& list : {Days{1, 2}, Days{2, 1}, Days{2}}) {
    const Numbers all = run([&](Job& job) {
      const Dataset days = map_days(job, list);
      return job.stage("all", [&] { return read_numbers(days); });
    });
    EXPECT_EQ(all, numbers_of(list));
  }
}

TEST_F(MappedStage, PartitionsAndStagesMayWriteNothing) {
  for (const int wanted : {3, 0}) {
    const Numbers all = run([&](Job& job) {
      const Dataset none = job.stage("none", [&](StageOutput& output) {
        ++computed;
        output.write_nothing();
      });
      EXPECT_EQ(map_copies(job, none).count(), 0U);
      return job.map("some", {{"empty"}, {"full"}}, [&](std::size_t at, PartitionOutput& output) {
        ++computed;
        at == 0 ? output.write_nothing() : output.write<std::int64_t>(Numbers{7});
      });
    });
    EXPECT_EQ(all, Numbers{7});
    EXPECT_EQ(computed, wanted);
  }
}

TEST_F(MappedStage, SuccessWritesNoBlockWhenTheStoreHasNoRoom) {
  Store store = open_store({.memory_limit = 1U << 20, .disk_limit = 1});
  Job job = store.job("/checkpoints", "job");
  const Dataset parts = stage_parts(job, 2, 12, {}, 15'000);
  job.wait();
  std::atomic<int> writes = 0;
  files->set_hook([&](Operation operation, const std::string& /*path*/) {
    writes += static_cast<int>(operation == Operation::append);
  });
  job.succeed();
  files->set_hook(nullptr);
  EXPECT_EQ(writes, 0);
  EXPECT_TRUE(read_numbers(parts) == all_numbers(2, 12, 15'000));
  parts.unpersist();
  EXPECT_EQ(files->list("/checkpoints"), std::vector<std::string>());
}

TEST_F(MappedStage, SuccessDoesNotFailIfASmallCopyDoes) {
  Store store = open_store();
  Job job = store.job("/checkpoints", "job");
  const Dataset parts = stage_parts(job, 2, 3, {.level = Level::disk_only});
  job.wait();
  files->fail_once(Operation::append, ErrorCode::disk_full);
  job.succeed();
  EXPECT_EQ(read_numbers(parts), all_numbers(2));
  EXPECT_FALSE(files_under("/checkpoints", ".block").empty());
  parts.unpersist();
  EXPECT_EQ(files->list("/checkpoints"), std::vector<std::string>());
}

}  // namespace
}  // namespace colstash::testing
