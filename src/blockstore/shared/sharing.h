// Handing a dataset to another process of the same user.
#pragma once

#include <string>

#include "colstash/store.h"

namespace colstash::detail {

/// Computes the partitions that are missing, gives a file to each that has none, and returns a
/// short reference, which sees no later append. The files stay for as long as the dataset does.
std::string share_dataset(const Dataset& dataset, const Control& control);

/// A dataset of another process, in a small store of its own. It caches no lent block, so all who
/// read it share the page cache's copy. A read of what its owner has removed throws
/// ErrorCode::not_found.
struct Borrowed {
  Store store;
  Dataset dataset;
};

/// By what share_dataset() returned. No partition costs anything until it is read.
Borrowed borrow_shared(const std::string& reference);

/// In a forked child, of a dataset of its parent. It reads the parent's memory as it was at the
/// fork, and the parent's files, and computes what was missing.
Borrowed borrow_inherited(const Dataset& dataset);

}  // namespace colstash::detail
