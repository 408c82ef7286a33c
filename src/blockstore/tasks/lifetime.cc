#include "blockstore/tasks/lifetime.h"

#include "blockstore/tasks/forks.h"
#include "colstash/error.h"

namespace colstash::detail {

Lifetime::Lifetime() : process_(this_process()) {}

bool Lifetime::forked() const noexcept {
  return this_process() != process_;
}

void Lifetime::check_not_forked() const {
  if (forked()) {
    fail(ErrorCode::closed,
         "the store belongs to the parent of this forked process; make a new store here");
  }
}

void Lifetime::check_open() const {
  check_not_forked();
  if (ended_) {
    fail_closed();
  }
}

void fail_closed() {
  fail(ErrorCode::closed, "the store is closed");
}

}  // namespace colstash::detail
