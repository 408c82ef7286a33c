#include "blockstore/write/computed_block.h"

#include "serde/read/narrow_block.h"

namespace colstash::detail {

BlockWriter& ComputedBlock::open(Schema schema) {
  if (!writes_.empty()) {
    fail_misuse("wrote it twice");
  }
  return start(std::move(schema));
}

BlockWriter& ComputedBlock::widen(Schema schema) {
  if (writes_.empty() || !is_table(schema)) {
    fail_misuse("can widen only a table that it has opened");
  }
  if (writes_.back().rows() == 0) {
    writes_.pop_back();
  } else {
    writes_.back().set_aside();
  }
  try {
    return start(std::move(schema));
  } catch (...) {
    writes_.clear();
    throw;
  }
}

// What other partitions have shown of the types depends on timing, so only a declared one is used.
void ComputedBlock::write_nothing() {
  const DatasetPointer& dataset = plan_.address.dataset;
  const DatasetView view = dataset ? storage_->catalog().view(*dataset) : DatasetView{};
  const std::shared_ptr<const Schema>& declared = view.schema_before_appends;
  open(declared && !view.inferred ? *declared : Schema{.type = Type::record});
}

std::shared_ptr<Pin> ComputedBlock::commit(std::optional<std::uint64_t> declared_rows) {
  if (writes_.empty()) {
    fail_misuse("returned without writing it");
  }
  if (writes_.size() > 1) {
    join();
  }
  if (const BlockWrite& write = writes_.back();
      declared_rows && !write.full() && write.rows() != *declared_rows) {
    fail_misuse(
        message("wrote ", write.rows(), " rows, but ", *declared_rows, " are declared").c_str());
  }
  writes_.back().commit();
  return writes_.back().take_pin();
}

BlockWriter& ComputedBlock::start(Schema schema) {
  return writes_.emplace_back(storage_, plan_, std::move(schema), watch_).writer();
}

// A block has one schema, so the rows are encoded once more, however often it has widened.
void ComputedBlock::join() {
  const Schema schema = writes_.back().writer().schema();
  writes_.back().set_aside();
  BlockWriter& joined = start(schema);
  for (; writes_.size() > 1; writes_.pop_front()) {
    const Block& narrow = writes_.front().block_set_aside();
    check_keeps_fields(narrow, schema);
    ArrowScan scan(narrow.scan({.as = schema, .widen = true}));
    while (const OwnedArrowArray batch = scan.next()) {
      static_cast<void>(append_arrow(joined, *batch));  // commit() reports a writer that is full
    }
  }
}

void ComputedBlock::fail_misuse(const char* what) const {
  fail(ErrorCode::invalid_argument, "the function that computes ", block_name(plan_.address.id),
       " ", what);
}

}  // namespace colstash::detail
