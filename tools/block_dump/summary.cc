#include "summary.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace block_dump {
namespace {

using colstash::ChunkInfo;
using colstash::ColumnInfo;
using colstash::Scalar;

// Orders two bounds of one column, which therefore share a scale or a unit.
struct Less {
  template <class T>
  bool operator()(const T& left, const T& right) const {
    return left < right;
  }
  bool operator()(double left, double right) const {
    return left < right || (!std::isnan(left) && std::isnan(right));
  }
  bool operator()(const colstash::Time& left, const colstash::Time& right) const {
    return left.count < right.count;
  }
  bool operator()(const colstash::Decimal& left, const colstash::Decimal& right) const {
    const auto key = [](const auto& words) {
      return std::tuple(static_cast<std::int64_t>(words[3]), words[2], words[1], words[0]);
    };
    return key(left.words) < key(right.words);
  }
};

bool less(const Scalar& left, const Scalar& right) {
  if (left.value().index() != right.value().index()) {
    return left.value().index() < right.value().index();  // an int64, and a uint64 above them all
  }
  return std::visit(
      [&]<class T>(const T& value) { return Less()(value, std::get<T>(right.value())); },
      left.value());
}

void widen(std::optional<Scalar>& bound, const Scalar& other, bool upwards) {
  if (!bound || other.is_null()) {
    bound.reset();
  } else if (bound->is_null() || (upwards ? less(*bound, other) : less(other, *bound))) {
    bound = other;
  }
}

void count_use(std::map<std::string, std::uint64_t>& uses, const std::string& encoding) {
  if (!encoding.empty()) {
    ++uses[encoding];
  }
}

}  // namespace

ColumnTotals::ColumnTotals(const colstash::Field& described)
    : field(&described), children(described.children.begin(), described.children.end()) {}

void ColumnTotals::add(const ColumnInfo& chunk) {
  count_use(encodings, chunk.encoding);
  count_use(null_encodings, chunk.null_encoding);
  values += chunk.values;
  nulls += chunk.nulls;
  bytes += chunk.bytes;
  plain_bytes += chunk.plain_bytes;
  if (chunk.values != chunk.nulls) {
    widen(low, chunk.low, false);
    widen(high, chunk.high, true);
  }
  for (std::size_t index = 0; index < chunk.children.size(); ++index) {
    // A block's union may have fewer alternatives than its dataset's, and in another order.
    const ColumnInfo& child = chunk.children[index];
    const auto is_child = [&](const ColumnTotals& own) { return own.field->name == child.name; };
    if (index < children.size() && is_child(children[index])) {
      children[index].add(child);
    } else if (const auto own = std::ranges::find_if(children, is_child); own != children.end()) {
      own->add(child);
    }
  }
}

Summary::Summary(Source& source) {
  source.visit_blocks([this](const std::string& path, const colstash::Block& block) {
    const std::uint32_t version = colstash::format_version(block);
    format_version = blocks.empty() ? version : std::max(format_version, version);
    blocks.push_back(
        {path, version, block.homogeneous(), block.count(), block.bytes(), block.chunk_count()});
    rows += block.count();
    bytes += block.bytes();
    chunks += block.chunk_count();
    mixed_blocks += block.homogeneous() ? 0 : 1;
    for (const colstash::RecordType& type : block.types()) {
      const auto known = std::ranges::find(types, type.field, &colstash::RecordType::field);
      if (known == types.end()) {
        types.push_back(type);
      } else {
        known->rows += type.rows;
      }
    }
  });
}

Inspector::Inspector(Source& source, const std::vector<std::string>& columns)
    : source_(source),
      table_(colstash::table_schema(source.schema())),
      selected_(select_columns(source, columns)) {}

std::vector<ColumnTotals> Inspector::totals() const {
  std::vector<ColumnTotals> totals = no_totals();
  inspect([&](const std::string&, std::size_t, const ChunkInfo& chunk) { add(totals, chunk); });
  return totals;
}

void Inspector::visit_chunks(const ChunkVisitor& visit) const {
  inspect([&](const std::string& path, std::size_t index, const ChunkInfo& chunk) {
    std::vector<ColumnTotals> totals = no_totals();
    add(totals, chunk);
    visit(path, index, chunk, totals);
  });
}

std::vector<ColumnTotals> Inspector::no_totals() const {
  std::vector<ColumnTotals> totals;
  totals.reserve(selected_.size());
  for (const std::size_t column : selected_) {
    totals.emplace_back(table_.children[column]);
  }
  return totals;
}

void Inspector::add(std::vector<ColumnTotals>& totals, const ChunkInfo& chunk) const {
  for (std::size_t index = 0; index < selected_.size(); ++index) {
    totals[index].add(chunk.columns.at(selected_[index]));
  }
}

void Inspector::inspect(
    const std::function<void(const std::string&, std::size_t, const ChunkInfo&)>& visit) const {
  source_.visit_blocks([&](const std::string& path, const colstash::Block& block) {
    for (std::size_t index = 0; index < block.chunk_count(); ++index) {
      source_.attempt(path, index,
                      [&] { visit(path, index, colstash::inspect_chunk(block, index)); });
    }
  });
}

}  // namespace block_dump
