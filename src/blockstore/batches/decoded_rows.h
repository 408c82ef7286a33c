// Decoded rows on their way into batches.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "colstash/column.h"
#include "serde/column/interleave.h"

namespace colstash::detail {

/// Rows that are not charged, and what keeps their lent values alive.
struct DecodedRows {
  Column batch;
  std::shared_ptr<const void> keeper{};
};

/// The rows of a stretch of a shuffle, and the order in which to give them.
struct Window {
  std::vector<DecodedRows> sources{};
  std::vector<Pick> picks{};
};

/// A copy of some of the rows.
DecodedRows keep_only(const DecodedRows& rows, std::span<const Pick> picks);

/// As interleave(), for rows that have no dictionaries to merge. Throws ErrorCode::limit_exceeded.
void gather(std::span<const Column* const> sources, std::span<const Pick> picks, Column& out);

std::vector<const Column*> columns_of(std::span<const DecodedRows> sources);

}  // namespace colstash::detail
