// Types as the format strings of Arrow's C data interface.
#pragma once

#include <string>
#include <string_view>

#include "colstash/schema.h"

namespace colstash::detail {

inline constexpr std::string_view kRunEndFormat = "+r";

/// The format of the field's type. A dictionary's is that of its indices.
std::string arrow_format(const Field& field);

/// Sets the type of `field` and that type's parameters. Returns false for a format that is unknown
/// or malformed.
bool parse_arrow_format(std::string_view format, Field& field);

}  // namespace colstash::detail
