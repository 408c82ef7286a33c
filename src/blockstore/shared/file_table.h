// The list of a shared dataset's files. It is itself a block, with a row for each partition, and so
// one row can be read without the others.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "blockstore/cache/storage.h"
#include "blockstore/index/block_entry.h"
#include "colstash/block.h"

namespace colstash::detail {

/// Writes it to a spill file. `files` are by partition.
std::shared_ptr<const BlockFile> write_file_table(Storage& storage, const std::string& dataset,
                                                  const Schema& schema,
                                                  const std::vector<PartitionFile>& files);

/// Every method may be called from any thread.
class FileTable {
 public:
  /// Throws ErrorCode::not_found if the file has gone, as find() does.
  explicit FileTable(const std::string& path);

  const std::string& dataset() const;
  Schema schema() const;
  std::size_t partitions() const { return block_.count(); }
  PartitionFile find(std::size_t partition) const;

 private:
  Block block_;
};

}  // namespace colstash::detail
