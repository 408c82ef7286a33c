#include "serde/arrow/array_export.h"

#include <algorithm>
#include <array>
#include <limits>

#include "serde/arrow/bitmaps.h"
#include "serde/arrow/node.h"
#include "serde/arrow/reshape.h"
#include "serde/arrow/shape.h"
#include "serde/arrow/string_views.h"
#include "serde/column/column_filling.h"
#include "serde/column/column_rows.h"

namespace colstash::detail {
namespace {

/// Stands for every empty buffer, since some consumers refuse a null pointer, and so also for the
/// one offset of an array with no rows.
alignas(Allocator::kAlignment) constexpr std::array<std::byte, Allocator::kAlignment> kZeros{};

struct ArrayNode final : Node<ArrowArray> {
  /// A string view's: validity, views, data and the data's size.
  static constexpr std::size_t kMostBuffers = 4;

  void add(const void* bytes) { pointers.at(count++) = bytes; }
  void add(Buffer buffer) {
    add(buffer.empty() ? kZeros.data() : buffer.data());
    buffers.at(count - 1) = std::move(buffer);
  }

  std::array<Buffer, kMostBuffers> buffers{Buffer(), Buffer(), Buffer(), Buffer()};
  std::array<const void*, kMostBuffers> pointers{};
  std::size_t count = 0;
  std::shared_ptr<const void> keeper;
};

OwnedArrowArray publish_array(std::unique_ptr<ArrayNode> node, std::size_t rows,
                              std::size_t nulls) {
  ArrowArray array{};
  array.length = static_cast<std::int64_t>(rows);
  array.null_count = static_cast<std::int64_t>(nulls);
  array.n_buffers = static_cast<std::int64_t>(node->count);
  array.buffers = node->pointers.data();
  return publish<ArrowArray>(array, std::move(node));
}

Buffer widen(std::span<const std::uint32_t> values) {
  Buffer buffer;
  std::ranges::copy(values, buffer.extend<std::int64_t>(values.size()));
  return buffer;
}

template <class Integer>
Buffer sizes_of(const Column& column) {
  const std::size_t rows = column.size();
  const std::uint32_t* offsets = column.offsets().data();
  Buffer buffer;
  auto* sizes = buffer.extend<Integer>(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    sizes[row] = static_cast<Integer>(offsets[row + 1] - offsets[row]);
  }
  return buffer;
}

// `rows` counts the placeholders that the column's parent adds.
bool fits_as(const Column& column, std::uint64_t rows) {
  const Field& field = column.field();
  if (field.run_end_type && rows >> (8 * run_end_width(*field.run_end_type) - 1) != 0) {
    return false;
  }
  const bool narrow = shape_of(field.type) != Shape::fixed_size && !has_large_offsets(field.type);
  if (narrow && !column.offsets().empty() &&
      column.offsets().back() > std::numeric_limits<std::int32_t>::max()) {
    return false;
  }
  return std::ranges::all_of(column.children(), [&](const Column& child) {
    return fits_as(child, exported_rows(column, rows, child));
  });
}

}  // namespace

/// Builds the array of one column's type, whether or not its field is run-end encoded.
class ArrayExporter::Conversion {
 public:
  Conversion(ArrayExporter& exporter, Column& column, const std::shared_ptr<const void>& keeper)
      : exporter_(exporter), column_(column), buffers_(buffers_of(column)), keeper_(keeper) {}

  OwnedArrowArray run() {
    const Shape shape = shape_of(column_.field().type);
    const std::size_t nulls = has_bitmap(shape) ? add_validity() : 0;
    add_contents(shape);
    return publish_array(std::move(node_), column_.size(),
                         shape == Shape::null ? column_.size() : nulls);
  }

 private:
  void add_contents(Shape shape) {
    switch (shape) {
      case Shape::bits:
        add_bitmap(reinterpret_cast<const std::uint8_t*>(column_.data()));
        break;
      case Shape::fixed:
        add_values();
        break;
      case Shape::offsets:
        add_offsets();
        add_elements();
        break;
      case Shape::fixed_size:
        pad_to_fixed_size(column_);
        add_elements();
        break;
      case Shape::list_view:
        add_list_views();
        break;
      case Shape::string_view:
        add_string_views();
        break;
      case Shape::record:
        add_children();
        break;
      case Shape::dense_union:
        add_type_codes();
        add_offsets();
        add_children();
        break;
      case Shape::sparse_union:
        spread_alternatives(column_);
        add_type_codes();
        add_children();
        break;
      case Shape::dictionary:
        // Some consumers follow the indices of null rows too. Every reader leaves 0 there.
        add_values();
        node_->dictionary = exporter_.convert_dictionary(column_);
        break;
      default:
        break;
    }
  }

  std::size_t add_bitmap(const std::uint8_t* bytes) {
    Buffer bits;
    const std::size_t set =
        pack_bitmap(bytes, column_.size(), bits.extend((column_.size() + 7) / 8));
    node_->add(std::move(bits));
    return set;
  }

  std::size_t add_validity() {
    if (column_.validity().empty()) {
      node_->add(nullptr);
      return 0;
    }
    return column_.size() - add_bitmap(column_.validity().data());
  }

  void add_values() {
    if (buffers_.lent != nullptr) {
      node_->add(buffers_.lent);
      node_->keeper = keeper_;
    } else {
      node_->add(std::move(buffers_.values));
    }
  }

  void add_offsets() {
    node_->add(has_large_offsets(column_.field().type) ? widen(column_.offsets())
                                                       : std::move(buffers_.offsets));
  }

  void add_children() {
    node_->children.reserve(column_.children().size());
    for (std::size_t index = 0; index < column_.children().size(); ++index) {
      node_->children.push_back(exporter_.convert(column_.child(index), keeper_));
    }
  }

  void add_elements() {
    if (column_.layout() == Layout::bytes) {
      add_values();
    }
    add_children();
  }

  void add_list_views() {
    Buffer sizes = has_large_offsets(column_.field().type) ? sizes_of<std::int64_t>(column_)
                                                           : sizes_of<std::int32_t>(column_);
    add_offsets();
    node_->add(std::move(sizes));
    add_children();
  }

  void add_string_views() {
    Buffer data_size;
    data_size.push<std::int64_t>(column_.offsets().empty() ? 0 : column_.offsets().back());
    node_->add(make_views(column_));
    add_values();
    node_->add(std::move(data_size));
  }

  void add_type_codes() {
    const std::vector<std::int8_t>& codes = column_.field().type_codes;
    if (codes.empty()) {
      return add_values();
    }
    const auto* tags = reinterpret_cast<const std::uint8_t*>(column_.data());
    Buffer buffer;
    std::transform(tags, tags + column_.size(), buffer.extend<std::int8_t>(column_.size()),
                   [&](std::uint8_t tag) { return codes[tag]; });
    node_->add(std::move(buffer));
  }

  ArrayExporter& exporter_;
  Column& column_;
  ColumnBuffers& buffers_;
  const std::shared_ptr<const void>& keeper_;
  std::unique_ptr<ArrayNode> node_ = std::make_unique<ArrayNode>();
};

OwnedArrowArray ArrayExporter::convert(Column& column, const std::shared_ptr<const void>& keeper) {
  const std::optional<Type> end_type = column.field().run_end_type;
  if (!end_type) {
    return Conversion(*this, column, keeper).run();
  }
  Column values = make_column(column.field());
  auto ends = std::make_unique<ArrayNode>();
  ends->add(nullptr);
  ends->add(collapse_runs(column, run_end_width(*end_type), values));
  auto node = std::make_unique<ArrayNode>();
  node->children.push_back(publish_array(std::move(ends), values.size(), 0));
  node->children.push_back(Conversion(*this, values, nullptr).run());
  return publish_array(std::move(node), column.size(), 0);
}

OwnedArrowArray ArrayExporter::convert_dictionary(const Column& indices) {
  const std::shared_ptr<const Column>& entries = indices.dictionary();
  Dictionary& latest = dictionaries_[&indices.field()];
  if (!entries || latest.entries.lock() != entries) {
    Column copy = make_column(
        indices.field().children.front());  // the entries are shared, and cannot be moved
    if (entries) {
      append_rows(*entries, 0, entries->size(), copy);
    }
    latest = {entries, std::make_shared<OwnedArrowArray>(convert(copy, nullptr))};
  }
  return share(**latest.array, latest.array);
}

bool fits_arrow(const Column& column) {
  return fits_as(column, column.size());
}

OwnedArrowArray wrap_in_table(OwnedArrowArray column) {
  const auto rows = static_cast<std::size_t>(column->length);
  auto node = std::make_unique<ArrayNode>();
  node->add(nullptr);
  node->children.push_back(std::move(column));
  return publish_array(std::move(node), rows, 0);
}

}  // namespace colstash::detail
