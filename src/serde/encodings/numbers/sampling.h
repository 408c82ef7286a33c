// Looks at a little of a stream. The same stream always gives the same sample.
#pragma once

#include "serde/encodings/numbers/encoding.h"
#include "serde/encodings/numbers/tile.h"

namespace colstash::detail::numbers {

/// The sample borrows `input`, or a copy of parts of it that it keeps in `storage`.
Sample take_sample(const Input& input, Buffer& storage);

/// Up to `count` single lanes from all over `numbers`.
Numbers spread_out(const Numbers& numbers, std::size_t count, Tile& storage);

}  // namespace colstash::detail::numbers
