// A segment is a tree of nodes, one for each field. A node is a header, a null mask if some rows
// are null and some are not, and then by layout:
//
//   fixed         a number stream of the rows that are not null
//   bytes         their total size as a u64, and a string stream of them
//   list          a stream of their lengths, and the node of the elements
//   record        a node for each field
//   alternatives  the number of alternatives as a u64, a stream of tags, and a node for each
//   dictionary    the dictionary's id as a u64, and a stream of indices
//
// A stream with no values is left out.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "colstash/limits.h"
#include "colstash/schema.h"
#include "serde/encodings/stream.h"
#include "serde/format/outline.h"

namespace colstash::detail {

struct NodeHeader {
  std::uint64_t size;  ///< This header and the children included.
  std::uint32_t rows;
  std::uint32_t nulls;
};

/// The id of a dictionary column that has no entries because it was never given any.
inline constexpr std::uint64_t kNoDictionary = std::numeric_limits<std::uint64_t>::max();

/// What `rows` rows of a field add to their segment's decoded bytes, apart from its children and
/// the bytes of its strings. Every row counts, so a short segment cannot claim endless work.
inline std::uint64_t decoded_bytes(const Field& field, std::uint64_t rows) {
  const Layout layout = layout_of(field.type);
  const bool has_offsets = layout == Layout::bytes || layout == Layout::list;
  return rows *
         (has_offsets ? sizeof(std::uint32_t) : std::max<std::size_t>(value_width(field), 1));
}

class RecordFields;
namespace predict {
class SharedSources;
}

/// A node, split into its streams but not decoded. Its field must outlive it.
struct Node {
  /// Reads the node of `field` that comes next, children and all.
  static Node read(ByteReader& reader, const Field& field);
  /// Reads a node without its children.
  static Node read_part(Bytes part, const Field& field);

  std::size_t valid_rows() const { return rows - nulls; }
  /// An alternative that has no rows may be just a header.
  bool is_bare() const { return rows == 0 && size == sizeof(NodeHeader); }
  /// A union may lack its last alternatives, if they have no rows.
  std::size_t child_count() const;
  /// Of a node that was read with them.
  std::vector<Node> read_children() const;

  const Field* field = nullptr;
  std::uint64_t size = 0;  ///< Its children included.
  std::size_t rows = 0;
  std::size_t nulls = 0;
  Bytes null_mask{};       ///< A whole stream, or empty.
  std::uint64_t word = 0;  ///< The u64 of the layouts that have one.
  Bytes values{};          ///< A whole stream, or empty.
  Bytes children{};
  std::optional<Outline> outline{};  ///< Set, in the place of `children`, if that leads to them.
  RecordFields* record = nullptr;    ///< If it is a field of one. Its streams may need the others.
  predict::SharedSources* sources = nullptr;  ///< If those are read together.
};

/// Finds the nodes of a record's fields.
class RecordFields {
 public:
  virtual std::size_t size() const = 0;
  virtual Node at(std::size_t index) = 0;

 protected:
  ~RecordFields() = default;
};

/// Steps over the node that comes next.
Bytes take_node(ByteReader& reader);

/// What a node adds to its segment's decoded bytes, apart from its children.
std::uint64_t checked_decoded_bytes(const Node& node);
void check_child_rows(const Node& parent, const Node& child);
/// Checks the shape of a node and all below it, without decoding, and returns its decoded bytes.
std::uint64_t check_tree(const Node& node);

}  // namespace colstash::detail
