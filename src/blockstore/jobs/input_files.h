// The files that a stage reads. Its function opens them itself, so they are the operating system's
// whatever FileSystem the store has.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace colstash::detail {

/// `path` as it is recorded: absolute, with its symbolic links left in it.
std::string input_path(const std::string& path);

/// The same for a text that need not be a path. Nothing if it cannot be one, or is the root.
std::optional<std::string> possible_path(const std::string& text);

/// Stands for the digest of a path that does not exist.
inline constexpr std::uint64_t kNoFile = 0;

/// A hash of the size and modification time of a file, or of those and the names of all the files
/// under a directory, leaving out the directory `skipped`. Symbolic links are followed. Nothing if
/// there is no such path.
std::optional<std::uint64_t> file_digest(const std::string& path, const std::string& skipped);

}  // namespace colstash::detail
