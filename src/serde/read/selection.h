// From a flag for each row to the rows that pass.
#pragma once

#include <cstdint>
#include <span>

#include "serde/encodings/rows.h"

namespace colstash::detail {

/// The rows whose flag is 1. If they are not one range, they are listed in `positions`. The padding
/// after `flags` is overwritten.
Rows select_rows(std::span<std::uint8_t> flags, Buffer& positions);

/// Those of `rows` whose flag is 1, listed in `positions`, which may be what `rows` borrows.
Rows narrow_rows(const Rows& rows, const std::uint8_t* flags, Buffer& positions);

}  // namespace colstash::detail
