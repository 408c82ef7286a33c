#include "blockstore/datasets/column_sizes.h"

#include <algorithm>
#include <functional>
#include <map>

#include "blockstore/cache/pin.h"
#include "blockstore/core/store_core.h"
#include "colstash/inspect.h"
#include "serde/encodings/strings/shared.h"

namespace colstash {
namespace detail {
namespace {

using Measure = std::uint64_t ColumnInfo::*;

std::vector<BlockInfo> blocks_with_rows(const Dataset& dataset) {
  std::vector<BlockInfo> present = dataset.blocks();
  std::erase_if(present,
                [](const BlockInfo& block) { return block.bytes == 0 || block.rows == 0; });
  return present;
}

bool shares_values(const ColumnInfo& column) {
  return column.encoding.starts_with(message(strings::kSharedName, "(")) ||
         std::ranges::any_of(column.children, shares_values);
}

// The first chunk of a block stands for the others, except that they share its dictionaries.
class Sample {
 public:
  Sample(const Block& block, const BlockInfo& info)
      : chunk_(inspect_chunk(block, 0)),
        table_(table_schema(block.schema())),
        chunks_(static_cast<double>(block.count()) / static_cast<double>(chunk_.rows)),
        block_bytes_(static_cast<double>(info.bytes)) {
    if (block.chunk_count() > 1 && data_of(block)->footer().dictionary_count() != 0) {
      last_ = inspect_chunk(block, block.chunk_count() - 1).columns;
    }
  }

  const std::vector<ColumnInfo>& columns() const { return chunk_.columns; }
  double block_bytes() const { return block_bytes_; }
  /// Of a column, in the whole block.
  double estimate(std::size_t column, Measure measure) const {
    const ColumnInfo& info = chunk_.columns[column];
    const auto shared = static_cast<double>(dictionaries(info, table_.children[column], measure));
    return shared + (static_cast<double>(info.*measure) - shared) * chunks_;
  }
  /// The stored bytes of each column. No chunk stands for one that has shared values, so those
  /// divide what the others leave of the block.
  std::vector<double> stored_bytes() const {
    std::vector<double> bytes;
    std::vector<std::size_t> sharing;
    double left = block_bytes_;
    double claimed = 0;
    for (std::size_t column = 0; column < columns().size(); ++column) {
      bytes.push_back(estimate(column, &ColumnInfo::bytes));
      if (!last_.empty() && (shares_values(columns()[column]) || shares_values(last_[column]))) {
        sharing.push_back(column);
        claimed += bytes.back();
      } else {
        left -= bytes.back();
      }
    }
    for (const std::size_t column : sharing) {
      bytes[column] *= std::max(left, 0.0) / claimed;
    }
    return bytes;
  }

 private:
  static std::uint64_t dictionaries(const ColumnInfo& info, const Field& field, Measure measure) {
    std::uint64_t bytes = 0;
    for (std::size_t index = 0; index < info.children.size(); ++index) {
      bytes += field.type == Type::dictionary || layout_of(field.type) == Layout::bytes
                   ? info.children[index].*measure
                   : dictionaries(info.children[index], field.children[index], measure);
    }
    return bytes;
  }

  ChunkInfo chunk_;
  std::vector<ColumnInfo> last_;  // of the last chunk, if the block may have shared values
  Schema table_;
  double chunks_;
  double block_bytes_;
};

void for_each_sample(const Dataset& dataset, const std::vector<BlockInfo>& present,
                     const std::function<void(const Sample&)>& use) {
  constexpr std::size_t kMostSamples = 4;
  const std::size_t samples = std::min(present.size(), kMostSamples);
  for (std::size_t sample = 0; sample < samples; ++sample) {
    const BlockInfo& info = present[sample * present.size() / samples];
    const BlockAddress address{info.id, state_of(dataset)};
    if (auto pin = find_block(core_of(dataset), address, Access::copy, false)) {
      use(Sample(block_of(std::move(pin)), info));
    }
  }
}

void add_encodings(const ColumnInfo& column, std::vector<std::string>& encodings) {
  if (!column.encoding.empty() && std::ranges::count(encodings, column.encoding) == 0) {
    encodings.push_back(column.encoding);
  }
  for (const ColumnInfo& child : column.children) {
    add_encodings(child, encodings);
  }
}

}  // namespace

std::vector<ColumnSize> column_sizes(const Dataset& dataset) {
  const std::vector<BlockInfo> present = blocks_with_rows(dataset);
  std::map<std::string, ColumnSize> by_name;
  double sampled = 0;
  for_each_sample(dataset, present, [&](const Sample& sample) {
    sampled += sample.block_bytes();
    const std::vector<double> bytes = sample.stored_bytes();
    for (std::size_t index = 0; index < sample.columns().size(); ++index) {
      ColumnSize& size = by_name[sample.columns()[index].name];
      size.bytes += static_cast<std::uint64_t>(bytes[index]);
      add_encodings(sample.columns()[index], size.encodings);
    }
  });
  double all = 0;
  for (const BlockInfo& block : present) {
    all += static_cast<double>(block.bytes);
  }
  std::vector<ColumnSize> sizes;
  for (auto& [name, size] : by_name) {
    const double bytes = static_cast<double>(size.bytes) * (all / sampled);
    sizes.push_back({name, static_cast<std::uint64_t>(bytes), std::move(size.encodings)});
  }
  return sizes;
}

}  // namespace detail

std::optional<double> Dataset::compression_ratio() const {
  double plain = 0;
  double stored = 0;
  const auto add = [&](const detail::Sample& sample) {
    for (std::size_t column = 0; column < sample.columns().size(); ++column) {
      plain += sample.estimate(column, &ColumnInfo::plain_bytes);
    }
    stored += sample.block_bytes();
  };
  detail::for_each_sample(*this, detail::blocks_with_rows(*this), add);
  return stored != 0 ? std::optional(plain / stored) : std::nullopt;
}

}  // namespace colstash
