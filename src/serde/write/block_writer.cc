#include "colstash/block_writer.h"

#include <exception>

#include "colstash/detail/column_filling.h"
#include "colstash/detail/stager.h"
#include "serde/memory_sink.h"
#include "serde/write/hand_back.h"
#include "serde/write/segment_writer.h"

namespace colstash {
namespace {

using detail::fail;
using OnRefusal = detail::Reservation::OnRefusal;

constexpr std::uint64_t kKiB = 1024;
constexpr std::uint64_t kMiB = 1024 * kKiB;
constexpr std::uint64_t kLargestChunk = 64 * kMiB;
constexpr std::size_t kRowsBetweenChecks = 512;
// Encoding needs about this many bytes of output and scratch for each byte staged.
constexpr std::uint64_t kScratchPerByte = 2;
// Or, if that is more: the output, this many for each byte of the largest column of strings, and
// the tables of the string encoders.
constexpr std::uint64_t kScratchPerStringByte = 2;
constexpr std::uint64_t kStringTables = 48 * kKiB;

std::uint64_t count_fields(const Field& field) {
  std::uint64_t fields = 1;
  for (const Field& child : field.children) {
    fields += count_fields(child);
  }
  return fields;
}

std::uint64_t largest_strings(const Column& column) {
  std::uint64_t largest = column.layout() == Layout::bytes ? column.bytes() : 0;
  for (const Column& child : column.children()) {
    largest = std::max(largest, largest_strings(child));
  }
  return largest;
}

Schema checked(Schema schema) {
  check_schema(schema);
  return schema;
}

}  // namespace

detail::Staging::Staging(Schema declared, Memory memory)
    : schema(checked(std::move(declared))),
      reservation(std::move(memory)),
      root(schema, &reservation) {}

// When the budget refuses, the writer ends the chunk early and frees its staging. If even a small
// chunk is refused it is full; or, with a sink that is not bounded by the budget, it overdraws for
// that one chunk.
class BlockWriter::State {
 public:
  State(Schema schema, Memory memory, ChunkLimits limits, std::unique_ptr<detail::BlockSink> sink)
      : staging(std::move(schema), std::move(memory)),
        segments_(&staging.reservation),
        sink_(std::move(sink)),
        limits_(limits),
        fields_(count_fields(staging.schema)),
        largest_batch_(limits.rows) {
    if (limits.rows == 0 || limits.rows > detail::kMaxChunkRows || limits.bytes > kLargestChunk) {
      fail(ErrorCode::invalid_argument, "a chunk must be limited to between 1 and ",
           detail::kMaxChunkRows, " rows, and to at most ", kLargestChunk, " bytes");
    }
  }

  bool full() const { return status_ == Status::full; }
  const detail::FooterBuilder& footer() const { return segments_.footer(); }

  std::size_t room_in_rows() const { return std::min(limits_.rows - staging.rows, largest_batch_); }
  std::uint64_t room_in_bytes() const {
    return chunk_bytes() - std::min(chunk_bytes(), staging.root.bytes());
  }

  bool make_room() {
    require_writable();
    if (!full() && staging.rows != 0) {
      const std::uint64_t staged = staging.root.bytes();
      if (staging.rows >= limits_.rows || staged >= chunk_bytes()) {
        end_chunk();
      } else if (!hold_scratch(staged) && staged >= smallest_chunk()) {
        end_chunk();
        release_staging();
      }
    }
    staging.check_at_rows = full() ? 0 : std::min(limits_.rows, staging.rows + rows_until_check());
    staging.checked_in_use = staging.reservation.in_use();
    return !full();
  }

  // A huge record gets a chunk to itself, so that it may use all of a 32-bit offset.
  bool accept_growth() {
    staging.check_at_rows = 0;
    if (staging.rows != 0 && staging.root.bytes() > 4 * kLargestChunk) {
      detail::keep_rows(staging.root, staging.rows);
      end_chunk();
      return false;
    }
    try {
      detail::check_sizes(staging.root);
    } catch (...) {
      detail::keep_rows(staging.root, staging.rows);
      throw;
    }
    return true;
  }

  // Called while the exception that stopped `count` rows from being staged is being handled.
  void recover(std::size_t count) {
    detail::keep_rows(staging.root, staging.rows);
    staging.check_at_rows = 0;
    if (!handling_refusal() || overdrawing_) {
      throw;
    }
    if (staging.rows != 0 && staging.root.bytes() >= smallest_chunk()) {
      end_chunk();
      release_staging();
    } else if (count > 1) {
      largest_batch_ = count / 2;
    } else if (!released_) {
      release_staging();
    } else if (sink_->unbounded()) {
      set_overdrawing(true);
    } else {
      become_full();
    }
  }

  bool end_chunk() {
    require_writable();
    if (full() || staging.rows == 0) {
      return !full();
    }
    const bool oversized = staging.root.bytes() > 2 * chunk_bytes();
    const bool written = write_or_fill([this] {
      detail::seal(staging.root, staging.rows);
      const std::uint64_t staged = staging.root.bytes();
      const bool plain = staged > 2 * chunk_bytes() && !hold_scratch(staged);
      segments_.write_chunk(staging.root, plain ? 0 : detail::kMaxCascade, *sink_);
    });
    if (written) {
      detail::clear_rows(staging.root);
      staging.rows = 0;
      largest_batch_ = limits_.rows;
      released_ = false;
      if (oversized || overdrawing_ || staging.reservation.in_use() > 4 * chunk_bytes()) {
        release_staging();
      }
      set_overdrawing(false);
    }
    return written;
  }

  std::optional<Block> finish() {
    staging.reservation.trim();
    if (!end_chunk()) {
      return std::nullopt;
    }
    release_staging();
    std::shared_ptr<const detail::BlockData> data;
    if (!write_or_fill([&] {
          const Schema schema = checked(detail::grown_field(staging.root));
          detail::Buffer bytes(&staging.reservation);
          segments_.footer().build(schema, bytes);
          data = sink_->finish(bytes.view());
        })) {
      return std::nullopt;
    }
    close();
    return Block(std::move(data));
  }

  Scan take_back() {
    require_not_closed();
    set_overdrawing(true);
    Scan rows = detail::hand_back(staging, segments_, *sink_);
    staging.rows = 0;  // they are in the footer's count now
    close();
    return rows;
  }

  std::uint64_t rows() const { return footer().rows() + staging.rows; }

  detail::Staging staging;

 private:
  enum class Status { open, full, closed };

  static bool handling_refusal() {
    try {
      throw;
    } catch (const Error& error) {
      return error.code() == ErrorCode::over_budget;
    } catch (...) {
      return false;
    }
  }

  // Wide schemas get larger chunks, or a column's overhead would outweigh its values.
  std::uint64_t smallest_chunk() const {
    return std::clamp(fields_ * 256, 16 * kKiB, kLargestChunk);
  }
  std::uint64_t chunk_bytes() const {
    if (overdrawing_) {
      return smallest_chunk();
    }
    if (limits_.bytes != 0) {
      return limits_.bytes;
    }
    const std::uint64_t largest = std::clamp(fields_ * 8 * kKiB, 8 * kMiB, kLargestChunk);
    const auto& manager = staging.reservation.memory().manager;
    return manager ? std::clamp(manager->limit() / 32, smallest_chunk(), largest) : largest;
  }

  // Buffers keep their memory from chunk to chunk, so their growth does not show that one is full.
  // The next check comes when rows like those so far would have used half of the room that is left.
  std::size_t rows_until_check() const {
    if (staging.rows == 0) {
      return 1;
    }
    const std::uint64_t row_bytes = staging.root.bytes() / staging.rows + 1;
    return std::clamp<std::uint64_t>(room_in_bytes() / row_bytes / 2, 1,
                                     std::min(staging.rows, kRowsBetweenChecks));
  }

  // A few rows do not hold room for the tables, which would evict far more than they come to.
  bool hold_scratch(std::uint64_t staged) {
    const std::uint64_t strings = largest_strings(staging.root);
    const std::uint64_t for_strings =
        staged + kScratchPerStringByte * strings + std::min(kStringTables, 3 * strings);
    return staging.reservation.hold(std::max(kScratchPerByte * staged, for_strings));
  }

  void set_overdrawing(bool overdrawing) {
    overdrawing_ = overdrawing;
    staging.reservation.set_on_refusal(overdrawing ? OnRefusal::overdraw : OnRefusal::fail);
  }

  void release_staging() {
    if (staging.rows == 0) {
      detail::free_rows(staging.root);
    }
    segments_.release_scratch();
    staging.reservation.trim();
    released_ = true;
  }

  void become_full() {
    status_ = Status::full;
    staging.check_at_rows = 0;
    release_staging();
  }

  // Runs `write`, again after freeing what it can if the budget refuses. Any other failure leaves
  // the sink in doubt, and so ends the write.
  bool write_or_fill(const std::function<void()>& write) {
    staging.check_at_rows = 0;
    if (sink_->unbounded()) {  // hold_scratch() has reserved what could be had
      staging.reservation.set_on_refusal(OnRefusal::overdraw);
    }
    for (int attempt = 0; attempt < 2; ++attempt) {
      try {
        write();
        return true;
      } catch (...) {
        if (!handling_refusal()) {
          failure_ = std::current_exception();
          throw;
        }
      }
      release_staging();
    }
    become_full();
    return false;
  }

  void close() {
    status_ = Status::closed;
    staging.check_at_rows = 0;
    staging.root = Column(staging.schema, &staging.reservation);
    segments_.release_scratch();
    segments_.release_history();
    segments_.footer().reset();
    staging.reservation.trim();
  }

  void require_not_closed() const {
    if (status_ == Status::closed) {
      fail(ErrorCode::invalid_argument, "the writer is already finished");
    }
  }

  void require_writable() const {
    require_not_closed();
    if (failure_) {
      std::rethrow_exception(failure_);
    }
  }

  detail::SegmentWriter segments_;
  std::unique_ptr<detail::BlockSink> sink_;
  ChunkLimits limits_;
  std::uint64_t fields_;
  std::size_t largest_batch_;  // halved each time that the budget refuses a batch
  Status status_ = Status::open;
  bool overdrawing_ = false;
  bool released_ = false;  // since the last chunk
  std::exception_ptr failure_;
};

BlockWriter::BlockWriter(Schema schema, Memory memory, ChunkLimits limits)
    : BlockWriter(std::move(schema), memory, limits, std::make_unique<detail::MemorySink>(memory)) {
}

BlockWriter::BlockWriter(Schema schema, Memory memory, ChunkLimits limits,
                         std::unique_ptr<detail::BlockSink> sink)
    : state_(
          std::make_unique<State>(std::move(schema), std::move(memory), limits, std::move(sink))),
      staging_(&state_->staging) {}

BlockWriter::BlockWriter(BlockWriter&& other) noexcept = default;
BlockWriter& BlockWriter::operator=(BlockWriter&& other) noexcept = default;
BlockWriter::~BlockWriter() = default;

std::optional<Block> BlockWriter::finish() {
  return state_->finish();
}

bool BlockWriter::full() const {
  return state_->full();
}

Scan BlockWriter::take_back() && {
  return state_->take_back();
}

std::uint64_t BlockWriter::rows() const {
  return state_->rows();
}

std::uint64_t BlockWriter::encoded_bytes() const {
  return state_->footer().offset() - detail::kHeaderSize;
}

const Schema& BlockWriter::schema() const {
  return staging_->schema;
}

bool BlockWriter::end_chunk() {
  return state_->end_chunk();
}

namespace detail {

std::uint64_t Stager::room_in_bytes() const {
  return writer_.state_->room_in_bytes();
}

bool Stager::with_room(const std::function<void()>& build) const {
  while (make_room(writer_)) {
    try {
      build();
      return true;
    } catch (...) {
      recover(writer_, 1);
    }
  }
  return false;
}

bool Stager::make_room(BlockWriter& writer) {
  return writer.state_->make_room();
}

std::size_t Stager::room_in_rows(const BlockWriter& writer) {
  return writer.state_->room_in_rows();
}

bool Stager::accept_growth(BlockWriter& writer) {
  return writer.state_->accept_growth();
}

void Stager::recover(BlockWriter& writer, std::size_t count) {
  writer.state_->recover(count);
}

}  // namespace detail
}  // namespace colstash
