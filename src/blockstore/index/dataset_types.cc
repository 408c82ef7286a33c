#include "blockstore/index/dataset_types.h"

namespace colstash::detail {

void DatasetTypes::add(const BlockId& id, const Schema& of_block, const std::vector<bool>& blank,
                       bool was_put) {
  if (inferred) {
    try {
      if (inferred->add(of_block, id.partition, blank)) {
        schema = std::make_shared<const Schema>(*inferred->schema());
      }
    } catch (const Error& error) {
      fail(error, "partition ", id.partition, " of the dataset '", id.dataset, "' (",
           block_name(id), ") has no type in common with the others: ", error.what());
    }
    return;
  }
  if (is_final || (schema && *schema == of_block)) {
    return;
  }
  try {
    schema = std::make_shared<const Schema>(schema ? merge_block_schema(*schema, id, of_block)
                                                   : of_block);
  } catch (const Error&) {
    if (!was_put) {
      throw;
    }
    have_differed = true;
  }
}

std::optional<Schema> schema_to_merge(const Footer& footer) {
  Schema schema = footer.schema();
  if (footer.rows() == 0 && schema == Schema{.type = Type::record}) {
    return std::nullopt;
  }
  return schema;
}

Schema merge_block_schema(const Schema& merged, const BlockId& id, const Schema& schema) {
  try {
    return merge_schemas(merged, schema);
  } catch (const Error& error) {
    fail(error, block_name(id), " does not have the type of its dataset: ", error.what());
  }
}

std::string block_name(const BlockId& id) {
  return "block " + id.to_string();
}

}  // namespace colstash::detail
