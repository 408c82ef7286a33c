// Rules out the strings that lack a piece of text, with the best SIMD that the CPU has.
#pragma once

#include <cstdint>
#include <string_view>

#include "serde/encodings/strings.h"

namespace colstash::detail::strings {

/// Clears the flag of most values that do not hold `needle`, and of none that does. There is a flag
/// for each value, and `needle` is not empty.
void rule_out_lacking(const Strings& values, std::string_view needle, std::uint8_t* flags);

}  // namespace colstash::detail::strings
