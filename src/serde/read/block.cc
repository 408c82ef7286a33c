#include "colstash/block.h"

#include <algorithm>
#include <mutex>

#include "serde/block/block_data.h"
#include "serde/column/internals.h"
#include "serde/read/aggregate.h"
#include "serde/read/block_scan.h"

namespace colstash {
namespace {

using detail::Aggregate;

Scalar aggregate(Aggregate::Kind kind, const Block& block, std::string_view column,
                 const Filter& filter) {
  Aggregate result(kind, block, std::string(column), filter);
  result.add(block);
  return result.result();
}

}  // namespace

// The schema is parsed for the handle, not the block, so that an idle block costs only its bytes.
struct Block::State {
  std::shared_ptr<const detail::BlockData> data;
  std::mutex mutex;
  std::optional<Schema> schema;  // set once, under `mutex`
};

Block::Block(std::shared_ptr<const detail::BlockData> data)
    : state_(std::make_shared<State>()), end_chunk_(data->footer().chunk_count()) {
  state_->data = std::move(data);
}

const std::shared_ptr<const detail::BlockData>& detail::data_of(const Block& block) {
  return Internals::state(block)->data;
}

std::uint64_t Block::count() const {
  const detail::Footer footer = state_->data->footer();
  return footer.first_row(end_chunk_) - footer.first_row(begin_chunk_);
}

std::uint64_t Block::bytes() const {
  return state_->data->bytes();
}

bool Block::homogeneous() const {
  const detail::Footer footer = state_->data->footer();
  if (!footer.mixed() || chunk_count() == footer.chunk_count()) {
    return !footer.mixed();
  }
  return !detail::is_mixed(footer.alternative_rows(begin_chunk_, end_chunk_));
}

const Schema& Block::schema() const {
  const std::lock_guard lock(state_->mutex);
  if (!state_->schema) {
    state_->schema = state_->data->footer().schema();
  }
  return *state_->schema;
}

std::vector<RecordType> Block::types() const {
  const Schema& declared = schema();
  if (layout_of(declared.type) != Layout::alternatives) {
    return {{declared, count()}};
  }
  const std::vector<std::uint64_t> rows =
      state_->data->footer().alternative_rows(begin_chunk_, end_chunk_);
  std::vector<RecordType> present;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (rows[i] != 0) {
      present.push_back({declared.children[i], rows[i]});
    }
  }
  return present;
}

Block Block::slice(std::size_t begin, std::size_t end) const {
  if (begin > end || end > chunk_count()) {
    detail::fail(ErrorCode::invalid_argument, state_->data->name(), " has ", chunk_count(),
                 " chunks, so it has no range from ", begin, " to ", end);
  }
  Block part = *this;
  part.begin_chunk_ = begin_chunk_ + begin;
  part.end_chunk_ = begin_chunk_ + end;
  return part;
}

std::vector<Block> Block::split(std::size_t parts) const {
  if (parts == 0) {
    detail::fail(ErrorCode::invalid_argument, "a block cannot be split into 0 parts");
  }
  parts = std::clamp<std::size_t>(chunk_count(), 1, parts);
  std::vector<Block> slices;
  slices.reserve(parts);
  for (std::size_t part = 0; part < parts; ++part) {
    slices.push_back(slice(chunk_count() * part / parts, chunk_count() * (part + 1) / parts));
  }
  return slices;
}

Scan Block::scan(const ScanOptions& options) const {
  return detail::scan_of(detail::scan_block(*this, options));
}

std::uint64_t Block::count(const Filter& filter) const {
  return detail::count_up_to(*this, filter, std::nullopt);
}

Scalar Block::sum(std::string_view column, const Filter& filter) const {
  return aggregate(Aggregate::Kind::sum, *this, column, filter);
}

Scalar Block::min(std::string_view column, const Filter& filter) const {
  return aggregate(Aggregate::Kind::min, *this, column, filter);
}

Scalar Block::max(std::string_view column, const Filter& filter) const {
  return aggregate(Aggregate::Kind::max, *this, column, filter);
}

void Block::verify() const {
  Scan everything = detail::scan_of(detail::scan_as_written(*this, true));
  while (everything.next() != nullptr) {
  }
}

}  // namespace colstash
