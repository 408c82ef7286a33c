#include "blockstore/shared/foreign_file.h"

#include "blockstore/disk/file_bytes.h"

namespace colstash::detail {

std::shared_ptr<const BlockData> ForeignFile::open(const std::string& name,
                                                   const Memory& memory) const {
  const std::string& path = identity_.path;
  auto data = open_block_data(kept_open(open_foreign(*files_, path, name)), path, identity_.origin,
                              memory, rereads_.record());
  if (data->footer().checksum() != identity_.checksum) {
    fail(ErrorCode::corrupt, path, " is not the block that was shared: it was swapped or replaced");
  }
  return data;
}

std::unique_ptr<File> open_foreign(FileSystem& files, const std::string& path,
                                   const std::string& name) {
  try {
    return files.open(path);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::not_found) {
      throw;
    }
  }
  fail(ErrorCode::not_found, name, " is gone: ", path,
       " is missing. The process that shared it must ",
       "be on this machine, and keep the dataset and its store until its workers finish");
}

}  // namespace colstash::detail
