// What the footer says of each node of a chunk: where it is, and what it holds. Finding one node
// costs the same however many there are.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "serde/encodings/numbers.h"
#include "serde/encodings/strings.h"

namespace colstash::detail {

/// Bytes of a block that can be read and checked alone: a node without its children, or a segment.
struct Part {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::uint64_t checksum = 0;
  std::size_t column = 0;  ///< Which child of its chunk's root it is in, from 1; or 0.

  std::uint64_t end() const { return offset + size; }
};

std::uint64_t total_size(std::span<const Part> parts);

/// The nulls and bounds of one node.
struct ColumnSummary {
  std::uint64_t nulls = 0;
  /// A string, or a number's key in as few little-endian bytes as hold it. Those of a dictionary
  /// column are of the entries that it uses, and it has none if one of those is null.
  std::optional<std::string> low{};
  std::optional<std::string> high{};

  void set_keys(const KeyRange& keys, NumberType type);
  std::optional<KeyRange> keys(NumberType type) const;
};

/// An outline that is yet to be written.
struct NodeSummary {
  ColumnSummary column{};
  std::uint64_t rows = 0;
  std::optional<Part> part{};  ///< Its offset is from the start of the chunk.
  std::vector<NodeSummary> children{};
  std::vector<std::size_t> sources{};  ///< The fields of its record that it is predicted from.
};

void write_outline(Buffer& out, const NodeSummary& node);

/// Borrows its bytes. Every method throws ErrorCode::corrupt rather than leave them.
class Outline {
 public:
  /// `bytes` begin with the outline of a node of `chunk`, and go on to hold those below it.
  Outline(Bytes bytes, const Part& chunk);
  /// Converts the summaries of a chunk's columns, as version 1 has them, and owns the result.
  static Outline from_version_1(ByteReader& columns, bool of_table, const Part& chunk,
                                std::uint64_t rows);

  Bytes bytes() const { return bytes_; }
  std::uint64_t nulls() const { return head_ >> kFlagBits; }
  ColumnSummary summary() const;
  /// Its offset is from the start of the block. Either every node of a chunk has a part, or none
  /// has, and the chunk can only be loaded whole.
  const std::optional<Part>& part() const { return part_; }

  /// The other fields of its record, whose parts are needed to read its own.
  std::vector<std::size_t> sources() const;

  /// In version 1, only a table's columns are outlined.
  std::size_t child_count() const { return children_.size() / sizeof(std::uint32_t); }
  Outline child(std::size_t index) const;
  /// Of a node that has children.
  std::uint64_t rows() const { return rows_; }

  /// The parts of a whole chunk, which are end to end.
  std::vector<Part> chunk_parts() const;

  static constexpr unsigned kFlagBits = 5;

 private:
  void add_parts(std::size_t depth, std::vector<Part>& parts) const;

  Bytes bytes_;
  Part chunk_;
  std::shared_ptr<const Buffer> owner_;  // null unless it was converted
  std::uint64_t head_ = 0;
  std::optional<Part> part_;
  Bytes sources_;
  std::uint64_t rows_ = 0;
  Bytes children_;  // where each begins in `bytes_`
  Bytes bounds_;    // and all that follows them
};

}  // namespace colstash::detail
