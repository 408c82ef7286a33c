// Field metadata as Arrow's C data interface encodes it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "colstash/schema.h"

namespace colstash::detail {

/// Carries Field::record_name, for which Arrow has no place.
inline constexpr std::string_view kRecordNameKey = "colstash:record_name";
/// A run-end encoded field and its values are one Field. This marks the keys of the values.
inline constexpr std::string_view kRunValuesPrefix = "colstash:run_values:";

/// `encoded` may be null. Returns nothing if a count or a length in it is negative.
std::optional<Metadata> decode_metadata(const char* encoded);
/// Empty if there are no pairs.
std::string encode_metadata(const Metadata& metadata);

}  // namespace colstash::detail
