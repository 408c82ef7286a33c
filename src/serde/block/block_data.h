// Where a block's bytes are. The layers above decide; writers and readers see only this.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "colstash/block.h"
#include "colstash/detail/buffer.h"
#include "colstash/memory.h"
#include "serde/column/internals.h"
#include "serde/format/footer.h"

namespace colstash::detail {

struct SharingNotes;
class ValidationRecord;

/// Reads parts of a block from its file, for one pass and one thread at a time. Its block must
/// outlive it.
class PartSource {
 public:
  virtual ~PartSource() = default;

  /// Puts the parts end to end in `out`, checked against their checksums.
  virtual void read(std::span<const Part> parts, std::byte* out) = 0;
  /// Starts to fetch parts that are about to be read, and does not wait.
  virtual void will_read(std::span<const Part> parts) = 0;
};

/// A finished block. Every method may be called from any thread.
class BlockData {
 public:
  virtual ~BlockData() = default;

  virtual Footer footer() const = 0;
  /// Where a part or a whole segment is in memory, followed by Buffer::kPadding readable bytes; or
  /// null. It stays there while the block is held.
  virtual const std::byte* find(const Part& /*part*/) const { return nullptr; }
  /// For what is not found. A SegmentLoader uses both.
  virtual std::unique_ptr<PartSource> open_parts() const { return nullptr; }
  /// Hears how many of its bytes a reader has had a use for.
  virtual void note_use(std::uint64_t /*bytes*/) const noexcept {}
  /// False if the segments came from outside and their structure has not been validated.
  virtual bool trusted() const = 0;
  /// For a block that is not trusted, if it is likely to be read again; else null.
  virtual std::shared_ptr<ValidationRecord> validated() const { return nullptr; }
  /// See Block::bytes().
  virtual std::uint64_t bytes() const = 0;
  /// What readers charge their scratch to. They overdraw rather than fail.
  virtual Memory memory() const = 0;
  /// For messages, such as "block people/3" or a file's path.
  virtual std::string name() const = 0;
  /// Asked before an exported Arrow array points into the block, which then stays pinned. Returns
  /// a token that the array also holds, or null if the values must be copied.
  virtual std::shared_ptr<const void> lend() const { return nullptr; }
  /// The only reader will never again load what lies before `offset`.
  virtual void discard_before(std::uint64_t /*offset*/) const noexcept {}
};

/// Receives a block as it is written. Its file is block_header(), the segments, then the footer.
class BlockSink {
 public:
  virtual ~BlockSink() = default;

  /// Keeps a copy of the next segment. If it throws, it has kept nothing of it; over_budget then
  /// means that the block does not fit, and any other error ends the write.
  virtual void append(Bytes segment) = 0;
  /// Keeps a copy of the footer and gives up the block. Throws as append() does.
  virtual std::shared_ptr<const BlockData> finish(Bytes footer) = 0;
  /// As finish(), for handing rows back: it must not fail for want of budget.
  virtual std::shared_ptr<const BlockData> abandon(Bytes footer) { return finish(footer); }
  /// Whether the sink can take more than the budget holds, as a disk can. The writer then
  /// overdraws to stage one record that the budget could never hold.
  virtual bool unbounded() const { return false; }
  /// Null, unless the block is one of a series that are cut from one stream.
  virtual SharingNotes* sharing_notes() { return nullptr; }
};

/// Bytes that can be read at any offset, from any thread: a file, in practice.
class ByteStore {
 public:
  virtual ~ByteStore() = default;

  virtual std::uint64_t size() const = 0;
  /// Fills all of `out`, or throws.
  virtual void read(std::uint64_t offset, std::span<std::byte> out) const = 0;
  /// See PartSource.
  virtual void will_read(std::uint64_t /*offset*/, std::uint64_t /*size*/) const {}
};

/// Called for the footer and for each pass, so that a block need hold no descriptor between them.
using OpenBytes = std::function<std::shared_ptr<const ByteStore>()>;

enum class Origin {
  this_process,  ///< Such as a spill file: checksums are enough.
  outside,       ///< The structure is validated too, as it is read.
};

/// Checks the header and footer of a block, and keeps the footer, charged to `memory` (overdrawing
/// if need be). Its parts are read on demand. Errors begin with `name`. What is `validated` about
/// another block is ignored.
std::shared_ptr<const BlockData> open_block_data(
    OpenBytes open, std::string name, Origin origin, Memory memory,
    std::shared_ptr<ValidationRecord> validated = nullptr);

/// Loads every segment, in the order of the file, and so checks those that come from one.
void for_each_segment(const BlockData& data, const std::function<void(Bytes)>& use);

/// Copies a block, or a slice, to a sink that keeps it, reading it once and not encoding it again.
/// If the block is not trusted, the copy is validated.
std::shared_ptr<const BlockData> copy_block(const Block& block, BlockSink& sink);

/// As Block::write(), which also shows `on_footer` the footer that it wrote: that of a slice is not
/// the footer of its block.
void write_block(const Block& block, const ByteSink& sink,
                 const std::function<void(const Footer&)>& on_footer);

/// Reads one block from `source` into `sink`, and validates it. `memory` pays for scratch. If the
/// sink keeps nothing, the result is null and only the checksums are compared.
std::shared_ptr<const BlockData> adopt_block(const ByteSource& source, BlockSink& sink,
                                             const Memory& memory);

inline Block block_of(std::shared_ptr<const BlockData> data) {
  return Internals::make<Block>(std::move(data));
}
const std::shared_ptr<const BlockData>& data_of(const Block& block);
inline std::size_t first_chunk_of(const Block& block) {
  return Internals::first_chunk(block);
}

}  // namespace colstash::detail
