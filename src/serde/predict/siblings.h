// The other fields of a record, as a predicted stream sees them.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "serde/predict/aligned.h"
#include "serde/predict/core_stream.h"

namespace colstash::detail::predict {

/// A stream of one of a record's fields.
struct StreamName {
  std::size_t field = 0;
  Side side = Side::values;

  /// As it is stored.
  std::size_t index() const { return field << 1 | static_cast<std::size_t>(side); }
  auto operator<=>(const StreamName&) const = default;
};

/// A stream's core as uint16 keys: 0 for null, and from 1 to `count` for `low` and the lanes above.
struct Key {
  StreamName stream;
  std::uint64_t low = 0;
  std::size_t count = 0;
};

/// A stream's core as int64, less `base`; or 0 for null.
struct Operand {
  StreamName stream;
  Reach reach = Reach::quantities;
  std::uint64_t base = 0;
  /// With Reach::quantities, floats are rounded to this many decimal places, as digits.
  unsigned places = 0;
};

/// What it opens has a value for each position of one stream of `node`, and outlives this. A stream
/// that is itself predicted is corrupt to it, so there are no chains.
class Siblings {
 public:
  Siblings(const Node& node, Side side, const DecodeOptions& options);

  std::unique_ptr<NumberDecoder> open(const Key& key);
  std::unique_ptr<NumberDecoder> open(const Operand& operand);

  /// These throw ErrorCode::corrupt if there is no such thing.
  Node field(std::size_t index) const;
  CoreStream core(StreamName stream, Reach reach) const;

  /// Such as "origin", or "nulls of origin".
  std::string name(StreamName stream) const;
  std::size_t rows() const { return node_.rows; }
  const DecodeOptions& options() const { return options_; }

 private:
  std::unique_ptr<NumberDecoder> open(const CoreStream& source) const;
  std::unique_ptr<NumberDecoder> aligned(StreamName stream, std::unique_ptr<NumberDecoder> source,
                                         NumberType type);

  Node node_;
  Side side_;
  DecodeOptions options_;
  // With its index. Each field is asked for several times in a row.
  mutable std::optional<std::pair<std::size_t, Node>> last_field_;
  SharedValidity own_rows_;  // found on first need
};

}  // namespace colstash::detail::predict
