// A selective filter leaves a few rows of each chunk, and an Arrow consumer pays for every column
// of every batch.
#pragma once

#include "colstash/scan.h"

namespace colstash::detail {

/// The same rows, in which small batches that follow one another have become one. It reads ahead,
/// so it is for a consumer that exports them all. `scan` must not have begun.
Scan with_small_batches_joined(Scan scan);

}  // namespace colstash::detail
