// The manifests that wait to be renamed in a host's directory.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "blockstore/saved/hosted_save.h"
#include "colstash/saved.h"

namespace colstash::detail {

/// The last first.
std::vector<std::string> staged_manifests(const HostDirectory::Listing& present);

std::optional<std::string> missing_block(const Manifest& manifest,
                                         const HostDirectory::Listing& present);

/// Whether a rename that has got as far as `installed` could have come from `staged`.
bool stands_in(const HostDirectory::Content& staged, const HostDirectory::Content& installed,
               const HostDirectory::Listing& present);

}  // namespace colstash::detail
