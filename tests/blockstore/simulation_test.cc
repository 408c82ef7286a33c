// Random operations and injected faults, against a plain model.
//
// COLSTASH_TEST_SEEDS=1000 runs more seeds, and COLSTASH_TEST_SEED=n starts at seed n.
#include <array>
#include <map>
#include <random>

#include "blockstore/store_fixture.h"

namespace colstash::testing {
namespace {

using Operation = FaultyFileSystem::Operation;

constexpr std::uint64_t kBudget = 512 * kKiB;
constexpr std::uint64_t kDiskLimit = 3 * kBudget;
constexpr int kSteps = 250;

struct Span {
  std::int64_t first = 0;
  std::int64_t count = 0;
};

struct WholeDataset {
  Span rows;
  bool computed = false;
};

class Simulation : public StoreTest {
 protected:
  void run(std::uint64_t seed) {
    start(seed);
    constexpr std::array kActions{
        &Simulation::put,     &Simulation::put,       &Simulation::get,       &Simulation::get,
        &Simulation::compute, &Simulation::remove,    &Simulation::persist,   &Simulation::define,
        &Simulation::read,    &Simulation::read,      &Simulation::unpersist, &Simulation::squeeze,
        &Simulation::unpin,   &Simulation::spoil_file};
    for (int step = 0; step < kSteps && !HasFailure(); ++step) {
      SCOPED_TRACE(detail::message("step ", step));
      const bool faulty = below(5) == 0;
      if (faulty) {
        inject_fault();
      }
      try {
        (this->*kActions[below(kActions.size())])();
      } catch (const Error& error) {
        EXPECT_TRUE(is_excused(error, faulty)) << error.what();
      }
      files->set_hook(nullptr);
      files->set_capacity();
      allocator->fail_after = -1;
      check_invariants();
    }
    pins_.clear();
    execution_.reset();
    store.remove_listener(listener_);
    TearDown();
  }

 private:
  void start(std::uint64_t seed) {
    random_.seed(seed);
    blocks_.clear();
    datasets_.clear();
    heard_.clear();
    damaged_ = false;
    StoreOptions changed = options();
    changed.memory_limit = highest_limit = kBudget;
    changed.disk_limit = kDiskLimit;
    changed.threads = 1;
    reopen(changed);
    execution_.emplace(store.execution_memory());
    listener_ = store.add_listener([this](const BlockEvent& event) { hear(event); });
  }

  // The model learns of losses only from the listener, and says which are allowed.
  void hear(const BlockEvent& event) {
    const std::string key = event.block.id.to_string();
    if (event.block.location == Location::absent) {
      EXPECT_EQ(heard_.erase(key), 1U) << key;
    } else {
      heard_[key] = event.block.location;
    }
    if (event.kind != BlockEvent::Kind::dropped) {
      return;
    }
    const auto dataset = datasets_.find(event.block.id.dataset);
    const bool computable = dataset != datasets_.end() ? dataset->second.computed
                                                       : event.block.id.dataset == "computed";
    EXPECT_TRUE(event.block.level == Level::memory_only || computable || damaged_) << key;
    blocks_.erase(key);
  }

  bool is_excused(const Error& error, bool faulty) const {
    switch (error.code()) {
      case ErrorCode::io:
      case ErrorCode::out_of_memory:
        return faulty;
      case ErrorCode::disk_full:
        return faulty || std::string(error.what()).find("disk_limit") != std::string::npos;
      case ErrorCode::corrupt:
        return damaged_;
      default:
        return false;
    }
  }

  void check_invariants() {
    const Stats stats = store.stats();
    std::map<std::string, Location> listed;
    std::uint64_t in_memory = 0;
    std::uint64_t on_disk = 0;
    for (const BlockInfo& block : store.blocks()) {
      listed[block.id.to_string()] = block.location;
      (block.location == Location::memory ? in_memory : on_disk) += block.bytes;
    }
    EXPECT_EQ(listed, heard_);
    for (const auto& [key, rows] : blocks_) {
      EXPECT_TRUE(listed.contains(key)) << key;
    }
    EXPECT_EQ(stats.pins, pins_.size());
    EXPECT_EQ(stats.disk_used, files->used());
    EXPECT_LE(stats.disk_peak, kDiskLimit);
    EXPECT_LE(stats.overdraft_peak, kBudget / 4);
    EXPECT_LE(allocator->allocated + stats.execution_memory, stats.memory_used + stats.overdraft);
    if (pins_.empty()) {
      EXPECT_EQ(stats.disk_used, on_disk);
      std::uint64_t in_datasets = 0;  // with the columns that blocks on disk have in memory
      for (const auto& [name, usage] : stats.datasets) {
        in_datasets += usage.memory_used;
      }
      EXPECT_GE(in_datasets, in_memory);
      EXPECT_LE(in_datasets, in_memory + 2 * on_disk);
      const std::uint64_t index =
          stats.memory_used + stats.overdraft - stats.execution_memory - in_datasets;
      EXPECT_LE(index, listed.size() * 2 * kKiB);
    }
  }

  void inject_fault() {
    constexpr std::array kOperations{Operation::open, Operation::read, Operation::create,
                                     Operation::append};
    const auto skipped = static_cast<std::int64_t>(below(1 + below(30)));
    if (const std::size_t kind = below(kOperations.size() + 3); kind < kOperations.size()) {
      files->fail_once(kOperations[kind], ErrorCode::io, skipped);
    } else if (kind == kOperations.size()) {
      files->set_capacity(files->used() + below(100 * kKiB));
    } else {
      allocator->fail_after = skipped;
    }
  }

  // Actions.

  void put() {
    const BlockId id = any_block();
    const Span rows = any_rows();
    const Level level = any_level();
    const bool there = blocks_.contains(id.to_string());
    auto result = store.put(id, Rows(rows.first, rows.count), level);
    EXPECT_EQ(result.already_stored(), there);
    if (result.status() == PutStatus::stored && heard_.contains(id.to_string())) {
      blocks_[id.to_string()] = rows;
    } else if (!result.stored()) {
      EXPECT_EQ(level, Level::memory_only);
      EXPECT_TRUE(are_rows(result.records(), rows.first, rows.count));
    }
  }

  void get() {
    const BlockId id = any_block();
    const auto expected = blocks_.find(id.to_string());
    const std::optional<Span> rows =
        expected != blocks_.end() ? std::optional(expected->second) : std::nullopt;
    const std::optional<Block> block = store.get(id);
    ASSERT_EQ(block.has_value(), rows.has_value());
    if (block) {
      EXPECT_TRUE(are_rows(block->records<Row>(), rows->first, rows->count));
      if (below(4) == 0) {
        pins_.emplace_back(*block, *rows);
      }
    }
  }

  void compute() {
    const std::int64_t number = static_cast<std::int64_t>(below(4));
    const auto make = [&] { return Rows(number, 90 * number); };
    const Block block = store.get_or_compute({"computed", number}, make, any_level());
    EXPECT_TRUE(are_rows(block.records<Row>(), number, 90 * number));
  }

  void remove() {
    const BlockId id = any_block();
    const bool there = blocks_.erase(id.to_string()) != 0;
    EXPECT_EQ(store.remove(id), there);
  }

  void persist() {
    const std::string name = any_dataset();
    const Span rows = any_rows();
    const Level level = any_level();
    try {
      store.persist(name, Rows(rows.first, rows.count), {.level = level, .replace = true});
      datasets_[name] = {.rows = rows};
    } catch (const Error& error) {
      if (level != Level::memory_only || error.code() != ErrorCode::over_budget) {
        throw;
      }
    }
  }

  void define() {
    const std::string name = any_dataset();
    const Span each{.first = static_cast<std::int64_t>(below(1000)),
                    .count = static_cast<std::int64_t>(below(200))};
    const std::size_t partitions = below(6);
    const auto make = [each](std::size_t partition) {
      return Rows(each.first + (static_cast<std::int64_t>(partition) * each.count), each.count);
    };
    store.dataset<Row>(name, partitions, make, {.level = any_level(), .replace = true});
    datasets_[name] = {.rows = {each.first, each.count * static_cast<std::int64_t>(partitions)},
                       .computed = true};
  }

  void read() {
    const std::string name = any_dataset();
    const std::optional<Dataset> dataset = store.find(name);
    ASSERT_EQ(dataset.has_value(), datasets_.contains(name));
    if (!dataset) {
      return;
    }
    const WholeDataset expected = datasets_[name];
    try {
      if (below(2) == 0) {
        EXPECT_TRUE(are_rows(dataset->records<Row>(), expected.rows.first, expected.rows.count));
      } else {
        const Filter filter = below(2) == 0 ? Filter{} : Filter{{"noise", Op::not_equal, "x"}};
        EXPECT_EQ(dataset->count(filter), expected.rows.count);
      }
    } catch (const Error& error) {
      if (error.code() != ErrorCode::lost) {
        EXPECT_FALSE(expected.computed && error.code() == ErrorCode::corrupt) << error.what();
        throw;
      }
      EXPECT_FALSE(expected.computed) << error.what();
      EXPECT_LT(dataset->stats().blocks, dataset->partitions());
    }
  }

  void unpersist() {
    const std::string name = any_dataset();
    if (datasets_.erase(name) != 0) {
      store.find(name)->unpersist();
    }
  }

  void squeeze() {
    if (const std::size_t kind = below(4); kind == 0) {
      store.set_memory_limit(kBudget / (1 + below(2)));
    } else if (kind == 1) {
      store.evict(below(kBudget / 2));
    } else if (kind == 2 || !execution_->grow(below(kBudget / 2))) {
      execution_->shrink(execution_->bytes());
    }
  }

  void unpin() {
    for (const auto& [block, rows] : std::exchange(pins_, {})) {
      EXPECT_TRUE(are_rows(block.records<Row>(), rows.first, rows.count));
    }
  }

  // Only some seeds damage files, so that the others can insist that nothing on disk is lost.
  void spoil_file() {
    const std::vector<std::string> paths = spill_files();
    if (!paths.empty() && below(damaged_ ? 2 : 24) == 0) {
      damaged_ = true;
      damage(paths[below(paths.size())], static_cast<double>(below(1000)) / 1000);
    }
  }

  std::size_t below(std::size_t bound) { return random_() % bound; }
  Level any_level() { return static_cast<Level>(below(3)); }
  std::string any_dataset() { return detail::message("whole", below(3)); }
  BlockId any_block() {
    const std::size_t number = below(12);
    return {detail::message("loose", number % 3), number / 3};
  }
  Span any_rows() {
    const std::uint64_t most = below(10) == 0 ? 3 * kBudget / 2 : kBudget / 4;
    return {.first = static_cast<std::int64_t>(below(1000)), .count = rows_in(below(most))};
  }

  std::mt19937_64 random_;
  std::map<std::string, Span> blocks_;  // those that were put, and are there
  std::map<std::string, WholeDataset> datasets_;
  std::map<std::string, Location> heard_;
  std::vector<std::pair<Block, Span>> pins_;
  std::optional<ExecutionMemory> execution_;
  std::uint64_t listener_ = 0;
  bool damaged_ = false;
};

TEST_F(Simulation, EveryAnswerIsRightOrAnErrorWithACauseAndTheBudgetStaysExact) {
  for (const std::uint64_t seed : simulation_seeds(8)) {
    SCOPED_TRACE(detail::message("seed ", seed));
    run(seed);
    ASSERT_FALSE(HasFailure());
  }
}

}  // namespace
}  // namespace colstash::testing
