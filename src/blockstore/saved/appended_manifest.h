// The manifest of a saved dataset that has gained blocks.
#pragma once

#include "colstash/saved.h"

namespace colstash::detail {

/// The types widen by the rules of docs/widening.md. No block is read, so it throws
/// ErrorCode::type_mismatch unless the types alone show that every value fits.
Manifest appended_manifest(const Manifest& old, Manifest added);

}  // namespace colstash::detail
