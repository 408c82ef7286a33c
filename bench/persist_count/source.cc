// The source alone: what every contender pays first, and the answers that each must give.
#include "contender.h"
#include "sums.h"

namespace persist_count {
namespace {

template <class Workload>
class Source : public RecordPasses<Source<Workload>> {
 public:
  explicit Source(const Plan& plan) : plan_(plan) {}

  template <class Visit>
  void for_each(std::size_t partition, Visit&& visit) {
    for (const auto& record : generate<Workload>(plan_.partition(partition))) {
      visit(record);
    }
  }

  std::uint64_t count() override { return plan_.rows.size(); }
  std::uint64_t bytes(std::size_t /*partition*/) override { return 0; }

  Sum sum(std::size_t partition) override {
    Sum total = 0;
    for_each(partition,
             [&total](const auto& record) { total += static_cast<Sum>(summand(record)); });
    return total;
  }

 private:
  const Plan& plan_;
};

}  // namespace

std::unique_ptr<Contender> make_source(const Plan& plan) {
  return with_workload(plan, [&]<class Workload>(Workload) -> std::unique_ptr<Contender> {
    return std::make_unique<Source<Workload>>(plan);
  });
}

}  // namespace persist_count
