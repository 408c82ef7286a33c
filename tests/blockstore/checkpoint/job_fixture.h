// Stages of numbers that count how often they are computed.
#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include "blockstore/checkpoint/checkpoint_fixture.h"

namespace colstash::testing {

class JobFixture : public CheckpointFixture {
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

}  // namespace colstash::testing
