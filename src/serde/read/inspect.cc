#include "colstash/inspect.h"

#include <algorithm>

#include "serde/block/error_context.h"
#include "serde/column/keys.h"
#include "serde/encodings/strings/shared.h"
#include "serde/predict/prediction.h"
#include "serde/read/segment_reader.h"
#include "serde/schema/types.h"

namespace colstash {
namespace detail {
namespace {

std::uint64_t bitmap_bytes(std::uint64_t rows) {
  return (rows + 7) / 8;
}

// What Arrow would hold for a node, children apart.
std::uint64_t plain_bytes(const Node& node, const Field& field) {
  const std::uint64_t validity = node.nulls != 0 ? bitmap_bytes(node.rows) : 0;
  switch (layout_of(field.type)) {
    case Layout::null:
      return 0;
    case Layout::record:
      return validity;
    case Layout::bytes:
      return validity + node.word +
             (field.type == Type::fixed_binary ? 0 : decoded_bytes(field, node.rows));
    case Layout::alternatives:
      return node.rows * (1 + sizeof(std::int32_t));
    default:
      if (field.type == Type::boolean) {
        return validity + bitmap_bytes(node.rows);
      }
      return validity + (field.type == Type::fixed_list ? 0 : decoded_bytes(field, node.rows));
  }
}

void add_bounds(const Outline& outline, const Field& stored, ColumnInfo& info) {
  for (std::size_t i = 0; i < std::min(outline.child_count(), info.children.size()); ++i) {
    add_bounds(outline.child(i), stored.children[i], info.children[i]);
  }
  const ColumnSummary summary = outline.summary();
  const Field& field = value_field(stored);
  if (layout_of(field.type) == Layout::bytes) {
    info.low = summary.low ? Scalar(*summary.low) : Scalar();
    info.high = summary.high ? Scalar(*summary.high) : Scalar();
  } else if (layout_of(field.type) == Layout::fixed) {
    if (const std::optional<KeyRange> keys = summary.keys(number_type(field))) {
      info.low = scalar_of(keys->low, field);
      info.high = scalar_of(keys->high, field);
    }
  }
}

class Inspector {
 public:
  Inspector(const Block& block, std::size_t chunk)
      : block_(block),
        context_(detail::data_of(block), !detail::data_of(block)->trusted()),
        chunk_(chunk) {}

  ChunkInfo run() {
    const Footer footer = detail::data_of(block_)->footer();
    const SegmentEntry entry = footer.chunk(chunk_);
    const Outline outline = footer.outline(entry, block_.schema());
    ColumnInfo root = describe_segment(entry, block_.schema(), outline);
    add_bounds(outline, block_.schema(), root);
    ChunkInfo info{entry.rows, entry.offset, entry.size, entry.checksum, {}};

    if (is_table(block_.schema())) {
      info.columns = std::move(root.children);
    } else {
      root.name = "value";
      info.columns.push_back(std::move(root));
    }
    return info;
  }

 private:
  ColumnInfo describe_segment(const SegmentEntry& entry, const Field& field,
                              std::optional<Outline> outline) {
    SegmentReader segment(context_, entry, field, std::move(outline));
    return describe(segment.nodes().whole_root(), field, segment);
  }

  static std::string describe_values(const Node& node, const Field& field, SegmentReader& segment) {
    if (layout_of(field.type) == Layout::bytes) {
      return segment.strings_of(node)->describe();
    }
    const NumberType type = layout_of(field.type) == Layout::list ? kUint32 : number_type(field);
    return segment.numbers_of(node, type)->describe();
  }

  bool first_to_use(std::uint64_t dictionary) {
    const Footer footer = detail::data_of(block_)->footer();
    // Chunks that lie before a dictionary do not use it, so a new one costs no search.
    const std::uint64_t offset = dictionary_entry(footer, dictionary).offset;
    for (std::size_t index = chunk_; index-- > 0 && footer.chunk(index).offset > offset;) {
      if (std::ranges::count(footer.summary(footer.chunk(index)).dictionaries, dictionary) != 0) {
        return false;
      }
    }
    counted_.push_back(dictionary);
    return std::ranges::count(counted_, dictionary) == 1;
  }

  // Those that no earlier chunk uses. Arrow would hold nothing for them apart from the rows.
  void add_shared_values(const Node& node, ColumnInfo& info) {
    ByteReader stream(node.values);
    ByteReader payload(read_stream(stream).payload);
    const Field field{.name = "shared", .type = Type::binary};
    for (const std::uint64_t id : strings::read_shared_segments(payload)) {
      if (first_to_use(id)) {
        const SegmentEntry entry = dictionary_entry(detail::data_of(block_)->footer(), id);
        SegmentReader segment(context_, entry, field);
        const Node values = segment.nodes().root();
        ColumnInfo& child = info.children.emplace_back(describe_node(values, field, segment));
        child.plain_bytes = 0;
      }
    }
  }

  // Without its children, though its bytes include theirs.
  static ColumnInfo describe_node(const Node& node, const Field& field, SegmentReader& segment) {
    ColumnInfo info;
    info.name = field.name;
    info.type = type_text(field);
    info.values = node.rows;
    info.nulls = node.nulls;
    info.bytes = node.size;
    info.plain_bytes = plain_bytes(node, field);
    if (!node.values.empty()) {
      info.encoding = describe_values(node, field, segment);
    }
    if (!node.null_mask.empty()) {
      info.null_encoding = predict::open_null_mask(node, segment.decode_options())->describe();
    }
    return info;
  }

  ColumnInfo describe(const Node& node, const Field& field, SegmentReader& segment) {
    ColumnInfo info = describe_node(node, field, segment);
    if (layout_of(field.type) == Layout::bytes && strings::is_shared(node.values)) {
      add_shared_values(node, info);
    }
    SegmentNodes::Children children(segment.nodes(), node);
    for (std::size_t i = 0; i < children.size(); ++i) {
      const Node child = children.at(i);
      info.children.push_back(describe(child, field.children[i], segment));
      info.bytes -= child.size;
    }
    if (field.type == Type::dictionary && node.word != kNoDictionary && first_to_use(node.word)) {
      const SegmentEntry entry = dictionary_entry(detail::data_of(block_)->footer(), node.word);
      info.children.push_back(describe_segment(entry, field.children[0], std::nullopt));
    }
    for (const ColumnInfo& child : info.children) {
      info.bytes += child.bytes;
      info.plain_bytes += child.plain_bytes;
    }
    return info;
  }

  const Block& block_;
  ReadContext context_;
  std::size_t chunk_;
  std::vector<std::uint64_t> counted_;  // dictionaries, which two columns may share
};

}  // namespace
}  // namespace detail

std::uint32_t format_version(const Block& block) {
  return detail::data_of(block)->footer().version();
}

ChunkInfo inspect_chunk(const Block& block, std::size_t chunk) {
  const std::size_t index = detail::first_chunk_of(block.slice(chunk, chunk + 1));
  try {
    return detail::Inspector(block, index).run();
  } catch (const Error& error) {
    detail::rethrow_about(error, detail::data_of(block)->name(),
                          detail::message(", chunk ", index));
  }
}

}  // namespace colstash
