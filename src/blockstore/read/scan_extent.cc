#include "blockstore/read/scan_extent.h"

#include <utility>

#include "serde/read/block_scan.h"
#include "serde/read/narrow_block.h"

namespace colstash::detail {

ScanExtent extent_of(const DatasetRead& read, const ScanOptions& options, bool as_if_unknown) {
  if (as_if_unknown && options.as) {
    return {read.partitions(), *options.as};
  }
  CommonSchema common;
  std::uint64_t wanted = options.limit.value_or(0);
  for (std::size_t partition = 0;
       options.limit && partition < read.partitions() && (as_if_unknown || read.may_widen());
       ++partition) {
    read.look_at(partition, Access::narrow, read.watch(), [&](const Block& block) {
      const Footer footer = data_of(block)->footer();
      if (const std::optional<Schema> schema = schema_to_merge(footer)) {
        common.add(*schema, partition, blank_columns(footer, *schema));
        const FilteredBlock passing = narrow_filter(block, options.filter);
        wanted -= count_up_to(passing.block, passing.filter, wanted);
      }
    });
    std::optional<Schema> schema = wanted == 0 ? common.schema() : std::nullopt;
    // If it does not suit, a later partition may have the column.
    if (schema && suits(*schema, options) && !is_ambiguous(options.filter, *schema)) {
      return {partition + 1, std::move(*schema)};
    }
  }
  return {read.partitions(), read.schema_for(options, !options.as)};
}

ColumnNames find_repetitive_text(const DatasetRead& read, const Schema& batches) {
  ColumnNames names;
  bool judged = !has_text_columns(batches);
  for (std::size_t partition = 0; !judged && partition < read.partitions(); ++partition) {
    read.look_at(partition, Access::metadata, read.watch(), [&](const Block& block) {
      judged = block.count() != 0;
      if (judged) {
        TextVerdicts verdicts = read.text_verdicts(partition);
        const std::size_t known = verdicts.size();
        names = find_repetitive_text(block, batches, verdicts);
        if (verdicts.size() != known) {
          read.keep(partition, std::move(verdicts));
        }
      }
    });
  }
  return names;
}

}  // namespace colstash::detail
