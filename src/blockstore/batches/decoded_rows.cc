#include "blockstore/batches/decoded_rows.h"

#include <array>

#include "colstash/error.h"
#include "serde/column/column_filling.h"

namespace colstash::detail {

DecodedRows keep_only(const DecodedRows& rows, std::span<const Pick> picks) {
  DecodedRows kept{make_column(rows.batch.field())};
  if (!picks.empty()) {
    gather(std::array{&rows.batch}, picks, kept.batch);
  }
  return kept;
}

void gather(std::span<const Column* const> sources, std::span<const Pick> picks, Column& out) {
  if (!interleave(sources, picks, out)) {
    fail(ErrorCode::limit_exceeded, "a column of a batch of ", picks.size(),
         " rows would pass 2 GiB; ask for fewer rows in a batch");
  }
}

std::vector<const Column*> columns_of(std::span<const DecodedRows> sources) {
  std::vector<const Column*> columns;
  columns.reserve(sources.size());
  for (const DecodedRows& each : sources) {
    columns.push_back(&each.batch);
  }
  return columns;
}

}  // namespace colstash::detail
