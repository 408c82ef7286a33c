// Writing a block with no store. A store's writer is one of these too.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "colstash/block.h"
#include "colstash/column.h"
#include "colstash/detail/reservation.h"
#include "colstash/export.h"
#include "colstash/memory.h"
#include "colstash/scan.h"
#include "colstash/schema.h"

namespace colstash {
namespace detail {

class BlockSink;

/// The rows of the chunk being written: as much of a writer as inlined code touches.
struct Staging {
  Staging(Schema declared, Memory memory);

  Schema schema;
  Reservation reservation;
  Column root;
  std::size_t rows = 0;
  /// The writer looks at the chunk's size again at this many rows, or when a buffer has grown.
  std::size_t check_at_rows = 0;
  std::uint64_t checked_in_use = 0;
  /// Identifies the C++ type that was last found to fit `schema`.
  const void* record_type = nullptr;
};

}  // namespace detail

/// A chunk ends at whichever bound it reaches first.
struct ChunkLimits {
  std::size_t rows = 65'536;  ///< At most 2^20.
  std::size_t bytes = 0;      ///< Before encoding. 0 picks a size to suit the budget and schema.
};

/// Turns records or Arrow batches into one block, reserving memory as bytes are written. For one
/// thread at a time. Destroying it unfinished frees everything.
///
/// When the budget refuses, the writer becomes full(): it takes no more rows, and take_back()
/// returns those that it took. A row that throws is not taken, and the writer stays usable.
class COLSTASH_API BlockWriter {
 public:
  /// Keeps the block in memory.
  explicit BlockWriter(Schema schema, Memory memory = {}, ChunkLimits limits = {});
  /// For the layers of colstash itself: `memory` pays for staging, and `sink` keeps the chunks.
  BlockWriter(Schema schema, Memory memory, ChunkLimits limits,
              std::unique_ptr<detail::BlockSink> sink);
  BlockWriter(BlockWriter&& other) noexcept;
  BlockWriter& operator=(BlockWriter&& other) noexcept;
  ~BlockWriter();

  /// Takes one record of the type that the schema came from, or returns false because the writer
  /// is full. Defined in records.h; arrow.h has the functions that append Arrow data.
  template <class T>
  [[nodiscard]] bool append(const T& record);

  /// The block; or nothing, because the writer is full.
  std::optional<Block> finish();
  bool full() const;
  /// Every row taken, once and in order, as batches of schema(). Frees chunks as they are read.
  Scan take_back() &&;

  /// As declared. The block's own schema also has the alternatives added while writing.
  const Schema& schema() const { return staging_->schema; }
  /// Rows taken so far.
  std::uint64_t rows() const;
  /// Bytes of the chunks encoded so far.
  std::uint64_t encoded_bytes() const;

  // For code that moves values into columns.

  /// Calls `fill(root, count)` to add the next `count` of `wanted` rows to the staged columns, and
  /// returns that count: at least 1, or 0 if the writer is full. When `fill` throws, what it added
  /// is dropped. It is called again for the same rows if they must begin a new chunk.
  template <class Fill>
  std::size_t stage(std::size_t wanted, Fill&& fill) {
    detail::Staging& staging = *staging_;
    while (true) {
      if (staging.rows >= staging.check_at_rows && !make_room()) [[unlikely]] {
        return 0;
      }
      const std::size_t count = wanted == 1 ? 1 : std::min(wanted, room_in_rows());
      try {
        fill(staging.root, count);
      } catch (...) {
        recover(count);
        continue;
      }
      if (staging.reservation.in_use() == staging.checked_in_use || accept_growth()) [[likely]] {
        staging.rows += count;
        return count;
      }
    }
  }
  /// How many more bytes the staged chunk should take. May be 0; one row is always accepted.
  std::uint64_t room_in_bytes() const;
  /// Ends the chunk now, as must be done before a staged column's dictionary changes. Returns false
  /// if the writer is full.
  [[nodiscard]] bool end_chunk();
  /// Runs `build()`, which allocates from the staging reservation, making room as for one row.
  /// Returns false if the writer is full.
  [[nodiscard]] bool with_room(const std::function<void()>& build);
  detail::Staging& staging() { return *staging_; }

 private:
  class COLSTASH_HIDDEN State;

  bool make_room();
  std::size_t room_in_rows() const;
  bool accept_growth();
  void recover(std::size_t count);

  std::unique_ptr<State> state_;
  detail::Staging* staging_;  // in *state_
};

}  // namespace colstash
