// How exceptions cross Arrow's stream interface, which has only errno values and text.
#pragma once

#include "colstash/arrow_abi.h"

namespace colstash::detail {

/// Throws for a call of `stream` that returned `status`: the original exception, if it has one.
[[noreturn]] void throw_stream_error(ArrowArrayStream& stream, int status);

}  // namespace colstash::detail
