// What the blocks of a dataset have shown of its schema.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "colstash/store_options.h"
#include "serde/format/footer.h"
#include "serde/read/repetitive_text.h"
#include "serde/schema/common_schema.h"

namespace colstash::detail {

/// The columns that have a value in the first so many partitions of a dataset.
struct ValuedColumns {
  std::size_t partitions = 0;
  std::set<std::string> names{};
};

/// What scans that give text as dictionaries have found out about one partition.
struct JudgedText {
  std::size_t partition = 0;
  TextVerdicts verdicts{};
};

struct DatasetTypes {
  /// `blank` is the block's blank_columns(). Throws ErrorCode::type_mismatch, unless the block
  /// `was_put`: those need not agree until someone reads them as one dataset.
  void add(const BlockId& id, const Schema& of_block, const std::vector<bool>& blank, bool was_put);

  std::shared_ptr<const Schema> schema;  ///< Of the blocks so far, merged. Null if unknown.
  std::optional<CommonSchema> inferred;  ///< Makes `schema`, if that is computed and not declared.
  bool have_differed = false;            ///< Among blocks that were put: `schema` is of no use.
  bool is_final = false;                 ///< Another process has made `schema` from every block.
  /// Holds the appended rows too, if there are any. `schema` stays what computed blocks must suit.
  std::shared_ptr<const Schema> with_appends;
  std::shared_ptr<const ValuedColumns> valued;  ///< As far as appends have had to find out.
};

/// What a block says of its dataset's schema: nothing, if it has neither rows nor columns, as one
/// from PartitionOutput::write_nothing() may.
std::optional<Schema> schema_to_merge(const Footer& footer);

/// merge_schemas(), whose error names the block that has `schema`.
Schema merge_block_schema(const Schema& merged, const BlockId& id, const Schema& schema);

/// For messages, such as "block people/3".
std::string block_name(const BlockId& id);

}  // namespace colstash::detail
