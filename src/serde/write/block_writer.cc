#include "colstash/block_writer.h"

#include <algorithm>
#include <exception>

#include "colstash/detail/stager.h"
#include "serde/block/memory_sink.h"
#include "serde/column/column_filling.h"
#include "serde/write/chunk_sizing.h"
#include "serde/write/hand_back.h"
#include "serde/write/segment_writer.h"

namespace colstash {
namespace {

using detail::fail;
using OnRefusal = detail::Reservation::OnRefusal;

constexpr std::size_t kRowsBetweenChecks = 512;

Schema checked(Schema schema) {
  check_schema(schema);
  return schema;
}

}  // namespace

detail::Staging::Staging(Schema declared, Memory memory)
    : schema(checked(std::move(declared))),
      reservation(std::move(memory)),
      root(make_column(schema, &reservation)) {}

// When the budget refuses, the writer ends the chunk early and frees its staging. If even a small
// chunk is refused it is full; or, with a sink that is not bounded by the budget, it overdraws for
// that one chunk.
class BlockWriter::State {
 public:
  State(Schema schema, Memory memory, ChunkLimits limits, std::unique_ptr<detail::BlockSink> sink)
      : staging(std::move(schema), std::move(memory)),
        segments_(&staging.reservation),
        sink_(std::move(sink)),
        sizing_(staging.schema, limits),
        largest_batch_(limits.rows) {}

  bool full() const { return status_ == Status::full; }
  const detail::FooterBuilder& footer() const { return segments_.footer(); }

  std::size_t room_in_rows() const {
    return std::min(sizing_.most_rows() - staging.rows, largest_batch_);
  }
  std::uint64_t room_in_bytes() const {
    return chunk_bytes() - std::min(chunk_bytes(), staging.root.bytes());
  }

  bool make_room() {
    require_writable();
    if (!full() && staging.rows != 0) {
      const std::uint64_t staged = staging.root.bytes();
      if (staging.rows >= sizing_.most_rows() || staged >= chunk_bytes()) {
        end_chunk();
      } else if (!hold_scratch() && staged >= sizing_.smallest()) {
        end_chunk();
        release_staging();
      }
    }
    const std::size_t next_check = staging.rows + rows_until_check();
    staging.check_at_rows = full() ? 0 : std::min(sizing_.most_rows(), next_check);
    staging.checked_in_use = staging.reservation.in_use();
    return !full();
  }

  // A huge record gets a chunk to itself, so that it may use all of a 32-bit offset.
  bool accept_growth() {
    staging.check_at_rows = 0;
    if (staging.rows != 0 && staging.root.bytes() > 4 * detail::ChunkSizing::kLargest) {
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
    if (staging.rows != 0 && staging.root.bytes() >= sizing_.smallest()) {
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

  bool end_chunk(bool is_last = false) {
    require_writable();
    if (full() || staging.rows == 0) {
      return !full();
    }
    const bool oversized = staging.root.bytes() > 2 * chunk_bytes();
    const std::uint64_t start = footer().offset();
    const bool written = write_or_fill([&] {
      detail::seal(staging.root, staging.rows);
      const std::uint64_t staged = staging.root.bytes();
      const bool plain = staged > 2 * chunk_bytes() && !hold_scratch();
      segments_.write_chunk(staging.root, plain ? 0 : detail::kMaxCascade, is_last, *sink_);
    });
    if (written) {
      if (staging.record_type != nullptr) {  // Arrow's readers pay for each chunk, as a batch
        sizing_.adapt(staging.root.bytes(), footer().offset() - start);
      }
      detail::clear_rows(staging.root);
      staging.rows = 0;
      largest_batch_ = sizing_.most_rows();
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
    if (!end_chunk(true)) {
      return std::nullopt;
    }
    release_staging();
    std::shared_ptr<const detail::BlockData> data;
    const bool written = write_or_fill([&] {
      const Schema schema = checked(detail::grown_field(staging.root));
      detail::Buffer bytes(&staging.reservation);
      segments_.write_footer(schema, bytes);
      data = sink_->finish(bytes.view());
    });
    if (!written) {
      return std::nullopt;
    }
    close();
    return detail::block_of(std::move(data));
  }

  Scan take_back() {
    require_not_closed();
    set_overdrawing(true);
    Scan rows = detail::hand_back(staging, segments_, *sink_);
    staging.rows = 0;  // they are in the footer's count now
    close();
    return rows;
  }

  void spoil() {
    staging.check_at_rows = 0;
    if (failure_) {
      return;
    }
    constexpr const char* kProblem = "the writer has only part of an append that failed";
    try {
      throw;
    } catch (const std::exception& error) {
      failure_ = std::make_exception_ptr(
          Error(ErrorCode::invalid_argument, detail::message(kProblem, ": ", error.what())));
    } catch (...) {
      failure_ = std::make_exception_ptr(Error(ErrorCode::invalid_argument, kProblem));
    }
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

  std::uint64_t chunk_bytes() const {
    return overdrawing_ ? sizing_.smallest() : sizing_.target(staging.reservation.memory());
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

  bool hold_scratch() {
    return staging.reservation.hold(detail::scratch_to_encode(staging.root, staging.rows));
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
    staging.root = detail::make_column(staging.schema, &staging.reservation);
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
  detail::ChunkSizing sizing_;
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

void Stager::spoil() const {
  writer_.state_->spoil();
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
