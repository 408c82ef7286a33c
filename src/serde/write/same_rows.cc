#include "serde/write/same_rows.h"

#include <algorithm>
#include <vector>

#include "serde/block/charged_buffer.h"
#include "serde/column/column_filling.h"
#include "serde/column/column_rows.h"
#include "serde/read/block_scan.h"
#include "serde/write/segment_writer.h"

namespace colstash::detail {
namespace {

// Keeps nothing, and compares what it is given with a footer's segments.
class ComparingSink final : public BlockSink {
 public:
  explicit ComparingSink(const Footer& footer) : expected_(footer.segments()) {}

  void append(Bytes segment) override {
    same_ = same_ && next_ < expected_.size() && checksum(segment) == expected_[next_++].checksum;
  }
  std::shared_ptr<const BlockData> finish(Bytes /*footer*/) override { return nullptr; }

  bool same() const { return same_; }

 private:
  std::vector<SegmentEntry> expected_;
  std::size_t next_ = 0;
  bool same_ = true;
};

// Where chunks end depends on the memory that was free, so the rows are encoded again with the
// earlier ends. The encoder gives the same chunks the same bytes.
bool encodes_alike(const Block& block, const Footer& earlier, bool last_chunk_was_known) {
  Scan scan = scan_of(scan_as_written(block));
  ChargedBuffer scratch(data_of(block)->memory());
  SegmentWriter segments(&scratch.reservation);
  ComparingSink sink(earlier);
  Column chunk = make_column(block.schema(), &scratch.reservation);
  const Column* batch = nullptr;
  std::size_t taken = 0;  // of the batch's rows
  for (std::size_t index = 0; sink.same() && index < earlier.chunk_count(); ++index) {
    make_empty(chunk);
    for (std::size_t left = earlier.chunk(index).rows; left != 0;) {
      if (batch == nullptr || taken == batch->size()) {
        batch = scan.next();
        taken = 0;
      }
      const std::size_t count = std::min(left, batch->size() - taken);
      append_rows(*batch, taken, count, chunk);
      taken += count;
      left -= count;
    }
    const bool is_last = last_chunk_was_known && index + 1 == earlier.chunk_count();
    segments.write_chunk(chunk, kMaxCascade, is_last, sink);
  }
  return sink.same();
}

}  // namespace

bool has_same_rows(const Block& block, const Footer& earlier) {
  if (data_of(block)->footer().checksum() == earlier.checksum()) {
    return true;
  }
  if (block.count() != earlier.rows() || block.schema() != earlier.schema()) {
    return false;
  }
  // The last chunk may have been ended before its writer knew that it was the last.
  return encodes_alike(block, earlier, true) || encodes_alike(block, earlier, false);
}

}  // namespace colstash::detail
