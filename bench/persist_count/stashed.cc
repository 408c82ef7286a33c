// colstash, used as any program would use it.
#include <algorithm>

#include "colstash/colstash.h"
#include "contender.h"
#include "sums.h"

namespace persist_count {
namespace {

// People, and pets of either kind.
template <class Workload>
Sum sum_column(Workload /*workload*/, const colstash::Block& block) {
  const colstash::Scalar total = block.sum("age");
  return total.is_null() ? 0 : static_cast<Sum>(total.as_int64());
}

Sum sum_column(Vectors /*workload*/, const colstash::Block& block) {
  Sum total = 0;
  for (const colstash::DenseVectors& vectors : block.column<colstash::DenseVector>("value")) {
    total += sum_of(vectors.values);
  }
  return total;
}

template <class Workload>
class Stashed : public RecordPasses<Stashed<Workload>> {
 public:
  using Record = typename Workload::Record;

  explicit Stashed(const Plan& plan)
      : store_({.memory_limit = plan.memory_limit,
                .threads = plan.threads,
                .allocator = colstash::make_allocator(plan.allocator)}),
        dataset_(store_.dataset<Record>(plan.workload, plan.partitions(),
                                        [&plan](std::size_t partition) {
                                          return generate<Workload>(plan.partition(partition));
                                        },
                                        {.level = plan.level})) {}

  template <class Visit>
  void for_each(std::size_t partition, Visit&& visit) {
    for (const Record& record : dataset_.block(partition).template records<Record>()) {
      visit(record);
    }
  }

  std::uint64_t count() override { return dataset_.count(); }
  Sum sum(std::size_t partition) override {
    return sum_column(Workload(), dataset_.block(partition));
  }
  std::uint64_t bytes(std::size_t partition) override { return dataset_.block(partition).bytes(); }

  std::uint64_t blocks_not_in_memory() override {
    return std::ranges::count_if(dataset_.blocks(), [](const colstash::BlockInfo& block) {
      return block.location != colstash::Location::memory;
    });
  }

  void save(const std::string& directory) override { dataset_.save(directory); }

 private:
  colstash::Store store_;
  colstash::Dataset dataset_;
};

}  // namespace

std::unique_ptr<Contender> make_colstash(const Plan& plan) {
  return with_workload(plan, [&]<class Workload>(Workload) -> std::unique_ptr<Contender> {
    return std::make_unique<Stashed<Workload>>(plan);
  });
}

}  // namespace persist_count
