#include "blockstore/read/first_rows.h"

#include <algorithm>

#include "blockstore/read/scan_extent.h"
#include "serde/read/block_scan.h"
#include "serde/read/narrow_block.h"

namespace colstash::detail {
namespace {

// Calls `use` with each block that the limit reaches, and the rows that it gives. Returns their
// sum.
template <class Use>
std::uint64_t for_first_blocks(const DatasetRead& read, const Filter& filter, std::uint64_t limit,
                               Use use) {
  std::uint64_t found = 0;
  for (std::size_t partition = 0; found < limit && partition < read.partitions(); ++partition) {
    read.watch().check();
    read.read(partition, Access::narrow, read.watch(), [&](const Block& block) {
      const FilteredBlock passing = narrow_filter(block, filter);
      const std::uint64_t rows = count_up_to(passing.block, passing.filter, limit - found);
      if (rows != 0) {
        use(block, rows);
      }
      found += rows;
    });
  }
  return found;
}

std::uint64_t count_unfiltered(const DatasetRead& read, std::uint64_t limit) {
  std::uint64_t found = 0;
  for (std::size_t partition = 0; found < limit && partition < read.partitions(); ++partition) {
    read.watch().check();
    if (const std::optional<std::uint64_t> rows = read.declared_rows(partition)) {
      found += *rows;
    } else {
      read.read(partition, Access::metadata, read.watch(),
                [&](const Block& block) { found += block.count(); });
    }
  }
  return std::min(found, limit);
}

}  // namespace

std::uint64_t count_first(const Dataset& dataset, const Filter& filter, std::uint64_t limit,
                          const Control& control) {
  const DatasetRead read(dataset, control);
  if (filter.empty()) {
    return count_unfiltered(read, limit);
  }
  const ScanOptions options{.filter = filter, .limit = limit};
  const Schema schema = extent_of(read, options, false).schema;
  scan_schema(schema, options);  // which checks the filter
  return for_first_blocks(read, without_ambiguity(filter, schema), limit,
                          [](const Block& /*block*/, std::uint64_t /*rows*/) {});
}

Scalar aggregate_first(const Dataset& dataset, Aggregate::Kind kind, const std::string& column,
                       const Filter& filter, std::uint64_t limit, const Control& control,
                       bool as_if_unknown) {
  const DatasetRead read(dataset, control);
  const ScanOptions options{.columns = {{column}}, .filter = filter, .limit = limit};
  const Schema schema = extent_of(read, options, as_if_unknown).schema;
  Aggregate total(kind, schema, column, filter);
  for_first_blocks(read, without_ambiguity(filter, schema), limit,
                   [&](const Block& block, std::uint64_t rows) {
                     total.set_limit(rows);
                     block.schema() != schema ? total.add_widening(block) : total.add(block);
                   });
  return total.result();
}

}  // namespace colstash::detail
