// Several encodings make each value from the number at the same position of one inner stream: a
// dictionary from its code, a float from its digits. The innermost such stream is the core. It is
// what a prediction replaces, and what it reads of another column.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "serde/encodings/numbers/derived.h"
#include "serde/format/node.h"

namespace colstash::detail::predict {

/// One of the two streams of a node.
enum class Side : std::uint8_t { nulls, values };

/// Whether to go on into the codes of a dictionary, with which no sums can be done.
enum class Reach : std::uint8_t { quantities, codes };

struct CoreStream {
  Bytes whole;  ///< The stream that it is the core of. Both include their headers and padding.
  Bytes bytes;
  numbers::Shape shape;
  /// Unless it holds codes, a number `x` stands for the value `(base + x * factor) / 10^places`.
  std::uint64_t base = 0;
  std::uint64_t factor = 1;
  std::size_t places = 0;
  /// Where the headers of the streams around it are, from the start of `whole`.
  std::array<std::size_t, kMaxCascade> enclosing{};
  std::size_t depth = 0;

  Stream stream() const;
  std::unique_ptr<NumberDecoder> open(DecodeOptions options) const;
  /// Of a stream that this process wrote.
  numbers::OwnedLanes decode(Reservation* scratch) const;
  /// Appends `whole`, with the stream `replacement` in the place of its core.
  void write_replaced(Bytes replacement, Buffer& out) const;
};

/// None if the core's numbers do not fit a lane.
std::optional<CoreStream> find_core(Bytes numbers, numbers::Shape shape, Reach reach);
/// None too if the node lacks that stream, or if it has strings that do not lead to numbers.
std::optional<CoreStream> find_core(const Node& node, Side side, Reach reach);

}  // namespace colstash::detail::predict
