#include "blockstore/shared/file_table.h"

#include <utility>

#include "blockstore/disk/file_bytes.h"
#include "blockstore/shared/foreign_file.h"
#include "colstash/records.h"
#include "serde/schema/schema_codec.h"

namespace colstash::detail {
namespace {

constexpr std::size_t kRowsInChunk = 256;
// Places in the table's metadata.
constexpr std::size_t kName = 0;
constexpr std::size_t kSchema = 1;

struct SharedFile {
  std::uint64_t partition = 0;
  std::vector<std::byte> path;  // which need not be text
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
  std::uint64_t checksum = 0;
  bool trusted = false;
};
COLSTASH_RECORD(SharedFile, partition, path, rows, bytes, checksum, trusted)

SharedFile row_of(const PartitionFile& shared) {
  const FileIdentity identity = shared.file->identity();
  const Bytes path = std::as_bytes(std::span(identity.path));
  return {.partition = shared.partition,
          .path = {path.begin(), path.end()},
          .rows = shared.rows,
          .bytes = shared.file->size(),
          .checksum = identity.checksum,
          .trusted = identity.origin == Origin::this_process};
}

Block open_table(const std::string& path) {
  const auto open = [path] {
    return std::make_shared<const FileBytes>(
        open_foreign(*posix_file_system(), path, "the shared dataset"));
  };
  return block_of(open_block_data(open, path, Origin::this_process, {}));
}

}  // namespace

std::shared_ptr<const BlockFile> write_file_table(Storage& storage, const std::string& dataset,
                                                  const Schema& schema,
                                                  const std::vector<PartitionFile>& files) {
  Buffer type;
  write_schema(type, schema);
  Schema table = schema_of<SharedFile>();
  table.metadata = {{"name", dataset}, {"schema", {type.data<char>(), type.size()}}};

  auto owned_sink = storage.spill_directory().sink(
      message("the list of the files of '", dataset, "'"), storage.reader_memory());
  const SpillSink& sink = *owned_sink;
  auto writer = Internals::make<BlockWriter>(std::move(table), storage.reader_memory(),
                                             ChunkLimits{.rows = kRowsInChunk},
                                             std::unique_ptr<BlockSink>(std::move(owned_sink)));
  for (const PartitionFile& file : files) {
    static_cast<void>(writer.append(row_of(file)));  // a file is never full
  }
  writer.finish();
  return sink.file();
}

FileTable::FileTable(const std::string& path) : block_(open_table(path)) {}

const std::string& FileTable::dataset() const {
  return block_.schema().metadata.at(kName).second;
}

Schema FileTable::schema() const {
  ByteReader reader(std::as_bytes(std::span(block_.schema().metadata.at(kSchema).second)));
  return read_schema(reader);
}

PartitionFile FileTable::find(std::size_t partition) const {
  const Filter wanted{{"partition", Op::equal, partition}};
  for (const SharedFile& row : block_.records<SharedFile>(wanted)) {
    FileIdentity identity{.path = {reinterpret_cast<const char*>(row.path.data()), row.path.size()},
                          .checksum = row.checksum,
                          .origin = row.trusted ? Origin::this_process : Origin::outside};
    return {partition, row.rows,
            std::make_shared<ForeignFile>(posix_file_system(), std::move(identity), row.bytes)};
  }
  fail(ErrorCode::corrupt, data_of(block_)->name(), " does not list partition ", partition);
}

}  // namespace colstash::detail
