#include "blockstore/jobs/contents.h"

#include <algorithm>

#include "blockstore/core/store_core.h"
#include "blockstore/jobs/digest.h"
#include "blockstore/jobs/row_hashes.h"
#include "blockstore/read/dataset_read.h"
#include "blockstore/saved/saved_file.h"
#include "serde/schema/schema_codec.h"

namespace colstash::detail {
namespace {

enum class WithMetadata { no, yes };

// Subclasses join a dataset's schema in the order in which its partitions happen to finish.
void normalise(Field& field, WithMetadata metadata) {
  if (metadata == WithMetadata::no) {
    field.metadata.clear();
  }
  if (layout_of(field.type) == Layout::alternatives && field.type_codes.empty()) {
    std::ranges::sort(field.children, {}, &Field::name);
  }
  for (Field& child : field.children) {
    normalise(child, metadata);
  }
}

std::uint64_t digest_of(Schema schema, WithMetadata metadata) {
  normalise(schema, metadata);
  Buffer bytes;
  write_schema(bytes, schema);
  return checksum(bytes.view());
}

template <class Blocks>
std::uint64_t cuts_of(const Blocks& blocks) {
  Digest cuts;
  for (const auto& block : blocks) {
    cuts.add(block.rows);
  }
  return cuts.value();
}

RowHashes hashes_of(const DatasetRead& read, std::size_t first = 0) {
  const auto open = [&read, first](std::size_t number) {
    return block_of(read.pin(first + number, Access::copy, read.watch()));
  };
  return {read.schema(true), read.partitions() - first, open, read.watch()};
}

bool reads_the_same(const DatasetRead& read, const std::vector<SavedBlock>& blocks,
                    const std::string& directory, const Manifest& saved) {
  const auto differing =
      std::ranges::mismatch(blocks, saved.blocks, {}, &SavedBlock::checksum, &SavedBlock::checksum);
  const auto first = static_cast<std::size_t>(differing.in1 - blocks.begin());
  const auto open = [&](std::size_t number) {
    const SavedFile file(read.core().options().file_system, directory, saved.blocks[first + number],
                         Origin::outside);
    return file.block(read.core().reader_memory());
  };
  RowHashes before(saved.schema, saved.blocks.size() - first, open, read.watch());
  RowHashes now = hashes_of(read, first);
  while (true) {
    const std::optional<std::uint64_t> row = now.next();
    if (row != before.next()) {
      return false;
    }
    if (!row) {
      return true;
    }
  }
}

}  // namespace

Dataset unheard(const Dataset& dataset) {
  auto other =
      Internals::make<Dataset>(core_of(dataset), ReadListeners::unheard(state_of(dataset)));
  Internals::chosen(other) = Internals::chosen(dataset);
  return Snapshot(view_of(dataset)).applied_to(other);
}

std::uint64_t digest_of_types(const Schema& schema) {
  return digest_of(schema, WithMetadata::no);
}

// Which partition's metadata the dataset has, and the schema of an empty block, depend on timing.
// Each block's checksum covers its own metadata.
Contents contents_of_blocks(const Schema& schema, const std::vector<SavedBlock>& blocks) {
  Digest rows;
  rows.add(digest_of_types(schema));
  for (const SavedBlock& block : blocks) {
    if (block.rows != 0) {
      rows.add(block.checksum);
    }
  }
  return {.rows = rows.value(), .cuts = cuts_of(blocks)};
}

std::uint64_t checksum_of(const Dataset& dataset, const Control& control) {
  const DatasetRead read(unheard(dataset), control);
  Digest digest;
  digest.add(digest_of(read.schema(false), WithMetadata::yes));
  for (std::size_t partition = 0; partition < read.partitions(); ++partition) {
    read.watch().check();
    digest.add(read.pin(partition, Access::copy, read.watch())->footer().checksum());
  }
  return digest.value();
}

Contents contents_of_rows(const Dataset& dataset, const Control& control) {
  const DatasetRead read(dataset, control);
  read.read_metadata([](const Block& /*block*/) {});  // computes on several threads
  Digest rows;
  rows.add(hashes_of(read).rest()).add(digest_of(read.schema(true), WithMetadata::yes));
  return {.rows = rows.value(), .cuts = cuts_of(dataset.blocks())};
}

bool has_saved_rows(const Dataset& dataset, const std::vector<SavedBlock>& blocks,
                    const std::string& directory, const Manifest& saved, const Control& control) {
  try {
    const DatasetRead read(dataset, control);
    const Manifest now{.schema = read.schema(false), .blocks = blocks};
    if (contents_of_blocks(now.schema, blocks).rows ==
        contents_of_blocks(saved.schema, saved.blocks).rows) {
      return true;
    }
    return now.rows() == saved.rows() &&
           digest_of(now.schema, WithMetadata::yes) == digest_of(saved.schema, WithMetadata::yes) &&
           reads_the_same(read, blocks, directory, saved);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::cancelled || error.code() == ErrorCode::closed) {
      throw;
    }
    return false;
  }
}

}  // namespace colstash::detail
