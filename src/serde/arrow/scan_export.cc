#include "serde/arrow/scan_export.h"

#include "colstash/error.h"
#include "memory/batch_heap.h"
#include "serde/arrow/reshape.h"
#include "serde/column/column_filling.h"
#include "serde/column/column_rows.h"
#include "serde/schema/types.h"
#include "serde/write/chunk_sizing.h"

namespace colstash {
namespace detail {

ScanExporter::ScanExporter(Scan scan, Form form)
    : source_(source_of(std::move(scan))),
      form_(form),
      most_padding_(ChunkSizing(schema(), {}).target(source_->memory())) {
  const std::shared_ptr<MemoryManager> manager = source_->memory().manager;
  allowance_ = BatchHeap::allowance_for(manager ? manager->limit() : 0);
}

OwnedArrowArray ScanExporter::next() {
  if (!error_) {
    try {
      OwnedArrowArray array = convert_next();
      const bool wrap = array && form_ == Form::record_batches && !is_table(schema());
      return wrap ? wrap_in_table(std::move(array)) : std::move(array);
    } catch (...) {
      error_ = std::current_exception();
    }
  }
  std::rethrow_exception(error_);
}

OwnedArrowArray ScanExporter::convert_next() {
  if (pieces_.empty()) {
    BatchUse use{.exported = true};
    Column batch = make_column(schema());
    if (!source_->next(batch, use)) {
      return {};
    }
    BatchHeap::instance().set_allowance(allowance_);
    if (use.whole ? fits_arrow(batch) : fits(batch)) {
      return arrays_.convert(batch, use.keeper);
    }
    if (use.whole) {
      fail(ErrorCode::limit_exceeded, "a batch of ", batch.size(), " rows has more elements than ",
           "the offsets or run ends of ", detail::brief_type_text(schema()),
           " can count in Arrow; ask for fewer rows in a batch");
    }
    halve(batch);
  }
  while (true) {
    Column piece = std::move(pieces_.back());
    pieces_.pop_back();
    if (fits(piece)) {
      return arrays_.convert(piece, nullptr);
    }
    halve(piece);
  }
}

// Chunks are bounded by their bytes, but a null of a fixed size has none until it is exported.
bool ScanExporter::fits(const Column& batch) const {
  const std::uint64_t padding = batch.size() == 1 ? 0 : padding_bytes(batch);
  return (padding <= most_padding_ || padding <= batch.bytes()) && fits_arrow(batch);
}

void ScanExporter::halve(const Column& batch) {
  const std::size_t half = batch.size() / 2;
  if (half == 0) {
    fail(ErrorCode::limit_exceeded, "one record has more elements than the offsets or run ends of ",
         detail::brief_type_text(schema()), " can count in Arrow");
  }
  append_rows(batch, half, batch.size() - half, pieces_.emplace_back(make_column(schema())));
  append_rows(batch, 0, half, pieces_.emplace_back(make_column(schema())));
}

}  // namespace detail

class ArrowScan::State : public detail::ScanExporter {
 public:
  explicit State(Scan scan) : ScanExporter(std::move(scan), Form::record_batches) {}
};

ArrowScan::ArrowScan(Scan scan) : state_(std::make_unique<State>(std::move(scan))) {}
ArrowScan::ArrowScan(ArrowScan&& other) noexcept = default;
ArrowScan& ArrowScan::operator=(ArrowScan&& other) noexcept = default;
ArrowScan::~ArrowScan() = default;

const Schema& ArrowScan::schema() const {
  return state_->schema();
}

OwnedArrowArray ArrowScan::next() {
  return state_->next();
}

ScanStats ArrowScan::stats() const {
  return state_->stats();
}

OwnedArrowStream export_stream(Scan scan) {
  auto batches = std::make_shared<ArrowScan>(std::move(scan));
  return make_arrow_stream(export_schema(batches->schema()), [batches] { return batches->next(); });
}

}  // namespace colstash
