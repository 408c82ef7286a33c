// Moving values straight into the columns of the chunk that a BlockWriter is writing.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "colstash/block_writer.h"
#include "colstash/column.h"
#include "colstash/detail/reservation.h"
#include "colstash/export.h"

namespace colstash::detail {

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

/// Borrows a writer.
class COLSTASH_API Stager {
 public:
  explicit Stager(BlockWriter& writer) : writer_(writer) {}

  /// End the chunk before changing the dictionary of a column that has rows.
  Staging& staging() const { return *writer_.staging_; }

  /// Calls `fill(root, count)` to add the next `count` of `wanted` rows to the staged columns, and
  /// returns that count: at least 1, or 0 if the writer is full. When `fill` throws, what it added
  /// is dropped. It is called again for the same rows if they must begin a new chunk.
  template <class Fill>
  std::size_t stage(std::size_t wanted, Fill&& fill) const {
    Staging& staged = staging();
    while (true) {
      if (staged.rows >= staged.check_at_rows && !make_room(writer_)) [[unlikely]] {
        return 0;
      }
      const std::size_t count = wanted == 1 ? 1 : std::min(wanted, room_in_rows(writer_));
      try {
        fill(staged.root, count);
      } catch (...) {
        recover(writer_, count);
        continue;
      }
      if (staged.reservation.in_use() == staged.checked_in_use || accept_growth(writer_))
          [[likely]] {
        staged.rows += count;
        return count;
      }
    }
  }
  /// The rows that may be staged before the writer next looks at the chunk's size. At least 1.
  std::size_t rows_until_check() const {
    const Staging& staged = staging();
    return staged.rows < staged.check_at_rows ? staged.check_at_rows - staged.rows : 1;
  }
  /// How many more bytes the staged chunk should take. May be 0; one row is always accepted.
  std::uint64_t room_in_bytes() const;
  /// Runs `build()`, which allocates from the staging reservation, making room as for one row.
  /// Returns false if the writer is full.
  [[nodiscard]] bool with_room(const std::function<void()>& build) const;
  /// For an append that is failing after it has taken some of its rows: the writer will take no
  /// more, and never finish. Call it while handling the exception.
  void spoil() const;

 private:
  // Static, so that a Stager on the path of every record never has to be in memory.
  static bool make_room(BlockWriter& writer);
  static std::size_t room_in_rows(const BlockWriter& writer);
  static bool accept_growth(BlockWriter& writer);
  static void recover(BlockWriter& writer, std::size_t count);

  BlockWriter& writer_;
};

}  // namespace colstash::detail
