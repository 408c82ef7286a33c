#include "serde/write/same_rows.h"

#include <algorithm>

#include "serde/block/charged_buffer.h"
#include "serde/column/column_filling.h"
#include "serde/column/column_rows.h"
#include "serde/read/block_scan.h"
#include "serde/write/segment_writer.h"

namespace colstash::detail {
namespace {

class DiscardingSink final : public BlockSink {
 public:
  void append(Bytes /*segment*/) override {}
  std::shared_ptr<const BlockData> finish(Bytes /*footer*/) override { return nullptr; }
};

}  // namespace

// Where chunks end depends on the memory that was free, so the rows are encoded again with the
// earlier ends. The encoder gives the same chunks the same bytes.
bool has_same_rows(const Block& block, const Footer& earlier) {
  if (data_of(block)->footer().checksum() == earlier.checksum()) {
    return true;
  }
  if (block.count() != earlier.rows() || block.schema() != earlier.schema()) {
    return false;
  }
  Scan scan = scan_of(scan_as_written(block));
  ChargedBuffer scratch(data_of(block)->memory());
  SegmentWriter segments(&scratch.reservation);
  DiscardingSink sink;
  Column chunk = make_column(block.schema(), &scratch.reservation);
  const Column* batch = nullptr;
  std::size_t taken = 0;  // of the batch's rows
  for (std::size_t index = 0; index < earlier.chunk_count(); ++index) {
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
    segments.write_chunk(chunk, kMaxCascade, sink);
  }
  segments.write_footer(block.schema(), scratch.buffer);
  return std::ranges::equal(Footer(scratch.buffer.view()).segments(), earlier.segments(), {},
                            &SegmentEntry::checksum, &SegmentEntry::checksum);
}

}  // namespace colstash::detail
