// What the files and directories of saves and jobs are called.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace colstash::detail {

inline constexpr std::string_view kBlockSuffix = ".block";
/// Ends the name of a stage's directory.
inline constexpr std::string_view kStageSuffix = ".stage";
/// Says what the partitions of an unfinished stage were made from. It is a manifest of no blocks.
inline constexpr std::string_view kLineageName = ".colstash-lineage";

/// "part-00003-<tag>.block". The tag is a hash of all three arguments, so a file is only ever
/// replaced by its equal, and a name vouches for its file even before a manifest lists it.
std::string block_file_name(std::size_t partition, std::uint64_t checksum, std::uint64_t stage_key);
/// The partition in a name that block_file_name() could have made.
std::optional<std::size_t> partition_of(std::string_view name);
bool is_block_name(std::string_view name);

/// A new name for a file that is still being written.
std::string temporary_name();
bool is_temporary_name(std::string_view name);
/// A new name for a manifest that is being replaced or removed, and that may have readers.
std::string old_manifest_name();
bool is_old_manifest_name(std::string_view name);
/// Whether a file system gave this name to a file that was removed while it was open, as NFS does.
bool is_removed_file(std::string_view name);

/// Whether a saved dataset's directory may hold a file of this name.
bool is_part_of_save(std::string_view name);
[[noreturn]] void refuse_foreign_file(std::string_view directory, std::string_view name);

/// The first half of every tag of a hosted save. Other tags read as ids that no save shares.
using SaveId = std::uint32_t;

/// Nothing for the files that no save removes.
std::optional<SaveId> save_of(std::string_view name);
/// Another name at every call, so that no two attempts of a task write one file.
std::string hosted_block_name(SaveId save, std::size_t position);
/// An empty file, which is there for as long as the save may commit.
std::string marker_name(SaveId save);
/// An empty file, which is there while an append reads and replaces the manifest.
std::string claim_name(SaveId save);
bool is_claim_name(std::string_view name);
/// A manifest that waits to be renamed. Of two, that with the higher turn was staged later.
std::string staged_name(SaveId save, std::uint32_t turn);
bool is_staged_name(std::string_view name);
std::uint32_t turn_of(std::string_view staged_name);

/// Whether a manifest may list this name. No such name leads out of its directory.
bool is_listable_name(std::string_view name);

/// A job's id or a stage's name as one short component of a path. Different names give different
/// components, even where the file system ignores case or normalises Unicode.
std::string escape_name(std::string_view name);
std::string stage_directory_name(std::string_view stage);

}  // namespace colstash::detail
