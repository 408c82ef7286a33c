#include "serde/write/hand_back.h"

#include <algorithm>
#include <limits>
#include <map>

#include "serde/block/charged_buffer.h"
#include "serde/column/column_filling.h"
#include "serde/read/block_scan.h"

namespace colstash::detail {
namespace {

// The segments that the sink took (the head), then those that it had no room for (the tail).
class RefusedBlock final : public BlockData {
 public:
  RefusedBlock(std::shared_ptr<const BlockData> head, std::uint64_t tail_offset,
               const Memory& memory)
      : head_(std::move(head)), tail_offset_(tail_offset), tail_(memory), footer_(memory) {}

  Buffer& tail() { return tail_.buffer; }
  void set_footer(Bytes bytes) {
    footer_.buffer.append(bytes.data(), bytes.size());
    std::uint64_t earliest = std::numeric_limits<std::uint64_t>::max();
    for (std::size_t index = footer().chunk_count(); index-- > 0;) {
      const SegmentEntry chunk = footer().chunk(index);
      for (const std::uint64_t id : footer().summary(chunk).dictionaries) {
        earliest = std::min(earliest, footer().dictionary(id).offset);
      }
      needed_from_.emplace(chunk.whole().end(), earliest);
    }
  }

  Footer footer() const override { return Footer(footer_.buffer.view()); }
  const std::byte* find(const Part& part) const override {
    head_->discard_before(still_needed(part));
    if (part.offset < tail_offset_) {
      return head_->find(part);
    }
    return tail_.buffer.data() + (part.offset - tail_offset_);
  }
  std::unique_ptr<PartSource> open_parts() const override { return head_->open_parts(); }
  bool trusted() const override { return true; }
  std::uint64_t bytes() const override { return head_->bytes() + tail_.reservation.in_use(); }
  Memory memory() const override { return head_->memory(); }
  std::string name() const override { return "the records handed back"; }

 private:
  // Chunks are read in order, but this one or a later one may need an earlier dictionary.
  std::uint64_t still_needed(const Part& part) const {
    const auto next = needed_from_.upper_bound(part.offset);
    return next == needed_from_.end() ? 0 : std::min(next->second, part.offset);
  }

  std::map<std::uint64_t, std::uint64_t> needed_from_;  // by where each chunk ends
  std::shared_ptr<const BlockData> head_;
  std::uint64_t tail_offset_;
  ChargedBuffer tail_;
  ChargedBuffer footer_;
};

class TailSink final : public BlockSink {
 public:
  explicit TailSink(std::shared_ptr<RefusedBlock> block) : block_(std::move(block)) {}

  void append(Bytes segment) override { block_->tail().append(segment.data(), segment.size()); }
  std::shared_ptr<const BlockData> finish(Bytes footer) override {
    block_->set_footer(footer);
    return block_;
  }

 private:
  std::shared_ptr<RefusedBlock> block_;
};

}  // namespace

Scan hand_back(Staging& staging, SegmentWriter& segments, BlockSink& sink) {
  const Schema schema = grown_field(staging.root);
  Buffer footer(&staging.reservation);
  segments.write_footer(schema, footer);
  const std::shared_ptr<const BlockData> head = sink.abandon(footer.view());

  TailSink tail(std::make_shared<RefusedBlock>(head, segments.footer().offset(), head->memory()));
  if (staging.rows != 0) {
    seal(staging.root, staging.rows);
    segments.write_chunk(staging.root, 0, true, tail);
  }
  segments.write_footer(schema, footer);
  return scan_of(scan_as_written(block_of(tail.finish(footer.view()))));
}

}  // namespace colstash::detail
