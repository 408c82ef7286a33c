#include "blockstore/saved/staged_manifests.h"

#include <algorithm>
#include <ranges>

#include "colstash/error.h"

namespace colstash::detail {

using Content = HostDirectory::Content;
using Listing = HostDirectory::Listing;

std::vector<std::string> staged_manifests(const Listing& present) {
  std::vector<std::string> names;
  std::ranges::copy_if(std::views::keys(present), std::back_inserter(names), is_staged_name);
  std::ranges::sort(names, std::greater(),
                    [](const std::string& name) { return std::pair(turn_of(name), name); });
  return names;
}

std::optional<std::string> missing_block(const Manifest& manifest, const Listing& present) {
  const auto missing = std::ranges::find_if(
      manifest.blocks, [&](const SavedBlock& block) { return !present.contains(block.file); });
  return missing == manifest.blocks.end() ? std::nullopt : std::optional(missing->file);
}

bool stands_in(const Content& staged, const Content& installed, const Listing& present) {
  try {
    return std::ranges::mismatch(installed, staged).in1 == installed.end() &&
           !missing_block(parse_manifest(staged), present);
  } catch (const Error&) {
    return false;
  }
}

}  // namespace colstash::detail
