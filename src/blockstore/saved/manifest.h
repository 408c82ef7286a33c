// The manifest as a file. colstash/saved.h has it as bytes.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "colstash/file_system.h"
#include "colstash/saved.h"

namespace colstash::detail {

/// Whether the file begins as a manifest does, and so is ours even if it is damaged further on.
bool begins_like_manifest(const File& file);
bool begins_like_manifest(std::span<const std::byte> bytes);

/// Reads the manifest of `directory`. Throws as SavedDataset's constructor does. If `lease` is
/// given it gets one on the file that was read, even if that then proves to be damaged.
Manifest read_manifest(FileSystem& files, const std::string& directory,
                       std::string_view name = kManifestName,
                       std::unique_ptr<FileLock>* lease = nullptr);

}  // namespace colstash::detail
