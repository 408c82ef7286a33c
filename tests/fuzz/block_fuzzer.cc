#include "block_fuzzer.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <initializer_list>

#include "colstash/arrow.h"
#include "colstash/inspect.h"
#include "colstash/saved.h"
#include "repair.h"
#include "serde/block/block_data.h"
#include "serde/block/validation_record.h"

namespace colstash::fuzz {
namespace {

// A few bytes may honestly stand for gigabytes, such as a long list of zeros. Readers allocate in
// proportion to what the directory declares, so declaring little keeps a run within its memory.
constexpr std::uint64_t kMostDecodedBytes = 1 << 18;

class InputFile final : public detail::ByteStore {
 public:
  explicit InputFile(std::span<const std::byte> bytes) : bytes_(bytes) {}

  std::uint64_t size() const override { return bytes_.size(); }
  void read(std::uint64_t offset, std::span<std::byte> out) const override {
    std::ranges::copy(bytes_.subspan(offset, out.size()), out.begin());
  }

 private:
  std::span<const std::byte> bytes_;
};

void require(bool holds) {
  if (!holds) {
    std::abort();
  }
}

// Damage must be called that. Any other error is a fault, unless it is among `expected`.
template <class Action>
bool succeeds(Action action, std::initializer_list<ErrorCode> expected = {}) {
  try {
    action();
    return true;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::corrupt && error.code() != ErrorCode::unsupported &&
        std::ranges::count(expected, error.code()) == 0) {
      throw;
    }
    return false;
  }
}

bool is_small(const Block& block) {
  std::uint64_t bytes = 0;
  for (const detail::SegmentEntry& segment : detail::data_of(block)->footer().segments()) {
    bytes += std::min(segment.decoded_bytes, kMostDecodedBytes);
  }
  return bytes < kMostDecodedBytes;
}

std::uint64_t count_rows(Scan scan) {
  std::uint64_t rows = 0;
  for (const Column& batch : scan) {
    rows += batch.size();
  }
  return rows;
}

void query_column(const Block& block, const ColumnInfo& column, Op op) {
  const Filter filter{column.low.is_null() ? Condition(column.name, Op::is_not_null)
                                           : Condition(column.name, op, column.low)};
  // The column's type may not suit the query, and several columns may have its name.
  const auto refusals = {ErrorCode::type_mismatch, ErrorCode::invalid_argument,
                         ErrorCode::overflow};
  succeeds([&] { require(count_rows(block.scan({.filter = filter})) == block.count(filter)); },
           refusals);
  succeeds([&] { count_rows(block.scan({.columns = {{column.name}}})); }, refusals);
  succeeds([&] { block.sum(column.name).to_string(); }, refusals);
  succeeds([&] { block.max(column.name, filter).to_string(); }, refusals);
}

// Each of these is tried on the block before it is verified, as a lazy reader would.
void query(const Block& block, std::size_t choice) {
  // A chunk that cannot be inspected may still have columns that can be read.
  std::vector<ColumnInfo> columns;
  const Schema table = table_schema(block.schema());
  for (const Field& field : table.children) {
    columns.emplace_back().name = field.name;
  }
  if (block.chunk_count() != 0) {
    succeeds([&] { columns = inspect_chunk(block, 0).columns; });
  }
  if (!columns.empty()) {
    query_column(block, columns[choice % columns.size()], static_cast<Op>(choice / 16 % 7));
  }
  succeeds([&] {
    export_schema(block.schema());
    ArrowScan batches(block.scan({.batch_rows = 100 + choice % 1000}));
    while (batches.next()) {
    }
  });
}

Block adopt(std::span<const std::byte> rest) {
  return Block::read([&](std::span<std::byte> room) {
    const std::size_t size = std::min(room.size(), rest.size());
    std::ranges::copy(rest.first(size), room.begin());
    rest = rest.subspan(size);
    return size;
  });
}

bool read_block(std::vector<std::byte> bytes) {
  repair_block(bytes);
  std::optional<Block> block;
  const auto open = [&](const std::shared_ptr<detail::ValidationRecord>& validated) {
    block =
        detail::block_of(detail::open_block_data([&] { return std::make_shared<InputFile>(bytes); },
                                                 "input", detail::Origin::outside, {}, validated));
  };
  if (!succeeds([&] { open(nullptr); }) || !is_small(*block)) {
    return false;
  }
  const std::uint64_t checksum = detail::data_of(*block)->footer().checksum();
  query(*block, checksum >> 8);
  // As a dataset does that reads its file again: what one query validates, the next trusts.
  if (succeeds([&] { open(std::make_shared<detail::ValidationRecord>(checksum)); })) {
    query(*block, checksum >> 16);
    query(*block, checksum >> 24);
  }
  // What adoption accepts is trusted from then on, so all of it must read with no more checks.
  if (!succeeds([&] { block = adopt(bytes); })) {
    return false;
  }
  require(count_rows(block->scan({.batch_rows = 777})) == block->count());
  return true;
}

bool read_manifest(std::vector<std::byte> bytes) {
  repair_manifest(bytes);
  Manifest manifest;
  if (!succeeds([&] { manifest = parse_manifest(bytes); })) {
    return false;
  }
  const Manifest again = parse_manifest(manifest_bytes(manifest));
  require(again.blocks == manifest.blocks && again.schema == manifest.schema);
  return true;
}

}  // namespace

bool read_input(std::span<const std::byte> input) {
  const std::vector<std::byte> bytes(input.begin(), input.end());
  return read_block(bytes) || read_manifest(bytes);
}

}  // namespace colstash::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  colstash::fuzz::read_input(std::as_bytes(std::span(data, size)));
  return 0;
}
