#include "blockstore/saved/appended_manifest.h"

#include <algorithm>

#include "blockstore/datasets/appended_schema.h"
#include "colstash/error.h"
#include "serde/schema/common_schema.h"
#include "serde/schema/types.h"

namespace colstash::detail {
namespace {

void check_holds(const Schema& wide, const Schema& narrow) {
  if (surely_holds(wide, narrow)) {
    return;
  }
  const Schema all = table_schema(narrow);
  Schema one = all;
  for (const Field& column : all.children) {
    one.children = {column};
    if (!surely_holds(wide, one)) {
      fail(ErrorCode::type_mismatch, "the old and the new rows differ in the type of column '",
           column.name, "', and the wider one might not hold every ", brief_type_text(column));
    }
  }
}

}  // namespace

Manifest appended_manifest(const Manifest& old, Manifest added) {
  if (old.stage_key != 0) {
    fail(ErrorCode::invalid_argument, "it is the checkpoint of a job's stage");
  }
  CommonSchema common;
  common.add(old.schema, 0);
  common.add(added.schema, 1);
  Schema wide = common.schema().value();
  check_holds(wide, old.schema);
  check_holds(wide, added.schema);

  added.version = kManifestVersion;
  added.schema = std::move(wide);
  added.blocks.insert(added.blocks.begin(), old.blocks.begin(), old.blocks.end());
  return added;
}

}  // namespace colstash::detail
