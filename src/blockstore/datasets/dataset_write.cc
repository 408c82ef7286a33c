#include "blockstore/datasets/dataset_write.h"

#include <algorithm>
#include <utility>

#include "blockstore/core/store_core.h"
#include "blockstore/read/dataset_read.h"
#include "colstash/detail/stager.h"
#include "serde/write/chunk_sizing.h"

namespace colstash {
namespace detail {
namespace {

// Partitions are what is evicted, so the budget should hold many.
constexpr std::uint64_t kPartitionsInLimit = 32;
constexpr std::uint64_t kSmallestPartition = std::uint64_t{64} << 10;
constexpr std::uint64_t kLargestPartition = std::uint64_t{64} << 20;
// Bounds the work of reading a partition that compresses to nearly nothing.
constexpr std::uint64_t kMostRows = std::uint64_t{1} << 24;

std::uint64_t default_partition_bytes(const StoreCore& core) {
  return std::clamp(core.ledger().limit() / kPartitionsInLimit, kSmallestPartition,
                    kLargestPartition);
}

// Values that a block shares would be stored again in the next, so a partition may grow for them.
std::uint64_t room_for_shared_values(const StoreCore& core) {
  return std::min(core.ledger().limit() / 8, kLargestPartition);
}

// A chunk must not be larger than the partitions that were asked for.
ChunkLimits chunk_limits(const StoreCore& core, const Schema& schema, std::uint64_t asked) {
  const std::uint64_t for_width = ChunkSizing(schema, {}).for_width(core.ledger().limit() / 2);
  const bool small = asked != 0 && asked < std::max(default_partition_bytes(core) / 2, for_width);
  return {.bytes = small ? std::min<std::size_t>(asked, std::size_t{8} << 20) : 0};
}

}  // namespace

DatasetWrite::DatasetWrite(std::shared_ptr<StoreCore> core, std::string name, Schema schema,
                           PersistOptions options, BlockHook on_written)
    : core_(std::move(core)),
      name_(std::move(name)),
      schema_(std::move(schema)),
      level_(options.level),
      partition_bytes_(options.partition_bytes != 0 ? options.partition_bytes
                                                    : default_partition_bytes(*core_)),
      room_for_shared_(options.partition_bytes != 0 ? 0 : room_for_shared_values(*core_)),
      chunk_limits_(chunk_limits(*core_, schema_, options.partition_bytes)),
      on_written_(std::move(on_written)),
      watch_(core_->watch(std::move(options.control))),
      notes_(core_->reader_memory()) {
  draft_.emplace(core_, name_,
                 DatasetOptions{.level = level_, .replace = options.replace, .schema = schema_}, 0,
                 nullptr);
  start_partition();
}

// Rows that are staged are taken to encode as the partition's earlier ones did.
std::uint64_t DatasetWrite::rows_that_fit(std::uint64_t encoded_rows) {
  const auto rows_in = [&](std::uint64_t room, std::uint64_t bytes) {
    const __uint128_t rows = __uint128_t{room} * encoded_rows / std::max<std::uint64_t>(1, bytes);
    return static_cast<std::uint64_t>(std::min<__uint128_t>(rows, kMostRows));
  };
  const std::uint64_t bytes = writer().encoded_bytes();
  return std::min(rows_in(partition_bytes_, bytes - notes_.shared_bytes),
                  rows_in(partition_bytes_ + room_for_shared_, bytes));
}

std::uint64_t DatasetWrite::prepare(std::uint64_t most_rows, std::uint64_t first_rows) {
  require_open();
  if (watch_.stopping()) {
    watch_.check();
  }
  const std::uint64_t rows = writer().rows();
  const std::uint64_t encoded_rows = rows - Stager(writer()).staging().rows;
  const std::uint64_t wanted = encoded_rows != 0 ? rows_that_fit(encoded_rows) : kMostRows;
  if (rows != 0 && rows >= wanted) {
    finish_partition();
    start_partition();
    return first_rows;
  }
  return std::min({most_rows, wanted - rows, std::max(rows, first_rows)});
}

BlockWriter& DatasetWrite::writer() {
  require_open();
  return block_->writer();
}

void DatasetWrite::expect_rows(std::uint64_t rows) {
  require_open();
  block_->outlook().expected_rows = rows;
}

// The blocks so far stay as they are, and are widened as they are read.
void DatasetWrite::widen(Schema schema) {
  require_open();
  check_schema(schema);
  if (writer().rows() != 0) {
    finish_partition();
  }
  block_.reset();
  narrow_ = partitions_;
  schema_ = std::move(schema);
  core_->catalog().widen(*state_of(draft_->unpublished()), schema_);
  start_partition();
}

Dataset DatasetWrite::commit() {
  require_open();
  block_->outlook().expected_rows = outlook_.rows + writer().rows();
  finish_partition();
  notes_.forget();
  try {
    check_widening(draft_->unpublished(), narrow_, watch_);
    watch_.check();
    Dataset dataset = publish_(*draft_);
    draft_.reset();
    return dataset;
  } catch (...) {
    abandon();
    throw;
  }
}

Scan DatasetWrite::take_back() {
  require_open();
  finish_partition();
  Scan scan = draft_->unpublished().scan();
  abandon();
  return scan;
}

void DatasetWrite::refuse() {
  const bool name_is_taken = block_ && block_->name_is_taken();
  abandon();
  if (name_is_taken) {
    fail_name_taken(name_);
  }
  fail_to_fit(*core_, message("the memory_only dataset '", name_, "'"));
}

void DatasetWrite::require_open() const {
  if (!block_) {
    fail(ErrorCode::invalid_argument, "the writer of the dataset '", name_,
         "' has already been committed, or has failed");
  }
}

void DatasetWrite::start_partition() {
  block_.emplace(core_, WritePlan{.address = draft_->address(partitions_), .level = level_},
                 schema_, watch_, chunk_limits_, &notes_);
  notes_.shared_bytes = 0;
  block_->outlook() = outlook_;
}

// A failure here loses rows, so nothing may be published after it.
void DatasetWrite::finish_partition() {
  try {
    if (block_->commit() == PutStatus::did_not_fit) {
      refuse();
    }
    outlook_ = block_->outlook();
    if (on_written_) {
      const std::shared_ptr<const Pin> pin = block_->take_pin();
      on_written_(pin->entry());
    }
  } catch (...) {
    abandon();
    throw;
  }
  block_.reset();
  ++partitions_;
  watch_.finish_partition();
}

void DatasetWrite::abandon() {
  block_.reset();
  notes_.forget();
  draft_.reset();
}

}  // namespace detail

namespace {

// A record costs a few nanoseconds, and a slice of a batch a few microseconds for each column.
constexpr std::uint64_t kRecordsBetweenChecks = 1024;
constexpr std::uint64_t kBatchRowsBetweenChecks = 65'536;

}  // namespace

DatasetWriter::DatasetWriter(std::unique_ptr<detail::DatasetWrite> write)
    : write_(std::move(write)) {}
DatasetWriter::DatasetWriter(DatasetWriter&& other) noexcept = default;
DatasetWriter& DatasetWriter::operator=(DatasetWriter&& other) noexcept = default;
DatasetWriter::~DatasetWriter() = default;

void DatasetWriter::append_arrow(const ArrowArray& batch) {
  rows_until_check_ = 0;
  std::size_t taken = 0;
  try {
    // An empty or malformed batch is still checked.
    do {
      const std::uint64_t most = batch.length > 0 ? write_->prepare(kBatchRowsBetweenChecks) : 0;
      taken += colstash::append_arrow(write_->writer(), batch, taken, most);
      if (write_->writer().full()) {
        fail_to_fit();
      }
    } while (std::cmp_less(taken, batch.length));
  } catch (...) {
    if (taken != 0) {
      write_->abandon();
    }
    throw;
  }
}

void DatasetWriter::append_arrow(ArrowReader& reader) {
  rows_until_check_ = 0;
  try {
    while (!reader.at_end()) {
      // A reader gives at most a chunk at a time, so it needs no small first steps, each of which
      // would copy what is staged into larger buffers.
      const std::uint64_t most = write_->prepare(kBatchRowsBetweenChecks, kBatchRowsBetweenChecks);
      if (reader.append_to(write_->writer(), most) == 0) {
        fail_to_fit();
      }
    }
  } catch (...) {
    write_->abandon();
    throw;
  }
}

void DatasetWriter::widen(Schema schema) {
  rows_until_check_ = 0;
  write_->widen(std::move(schema));
}

void DatasetWriter::expect_rows(std::uint64_t rows) {
  write_->expect_rows(rows);
}

Dataset DatasetWriter::commit() {
  rows_until_check_ = 0;
  return write_->commit();
}

Scan DatasetWriter::take_back() && {
  rows_until_check_ = 0;
  return write_->take_back();
}

void DatasetWriter::check_partition() {
  rows_until_check_ = write_->prepare(kRecordsBetweenChecks);
  writer_ = &write_->writer();
}

void DatasetWriter::fail_to_fit() {
  rows_until_check_ = 0;
  write_->refuse();
}

}  // namespace colstash
