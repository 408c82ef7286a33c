// The layout is in docs/checkpoints.md.
#include "blockstore/saved/manifest.h"

#include <algorithm>
#include <array>
#include <limits>
#include <unordered_set>

#include "blockstore/disk/paths.h"
#include "blockstore/saved/file_names.h"
#include "serde/encodings/bytes.h"
#include "serde/format/checksum.h"
#include "serde/schema/schema_codec.h"

namespace colstash {
namespace detail {
namespace {

constexpr std::string_view kMagic = "CSTASHMF";
constexpr std::size_t kChecksumSize = sizeof(std::uint64_t);
constexpr std::uint32_t kVersionWithLineage = 2;

bool has_magic(Bytes bytes) {
  const Bytes magic = std::as_bytes(std::span(kMagic));
  return bytes.size() >= magic.size() && std::ranges::equal(bytes.first(magic.size()), magic);
}

// The magic, the version and the final checksum keep their places in every version, so that damage
// is never mistaken for a newer format.
Bytes checked_body(Bytes bytes) {
  require_sound(has_magic(bytes), "it does not begin as a colstash manifest does");
  require_sound(bytes.size() >= kMagic.size() + kChecksumSize, "the manifest is cut short");
  const Bytes covered = bytes.first(bytes.size() - kChecksumSize);
  require_sound(checksum(covered) == load<std::uint64_t>(bytes.last(kChecksumSize).data()),
                "the manifest fails its checksum: it is cut short or altered");
  return covered.subspan(kMagic.size());
}

void check_blocks(const std::vector<SavedBlock>& blocks, ErrorCode code) {
  constexpr std::uint64_t kMost = std::numeric_limits<std::uint64_t>::max();
  std::unordered_set<std::string_view> names;
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
  for (const SavedBlock& block : blocks) {
    if (!is_listable_name(block.file)) {
      fail(code, "the manifest's name for partition ", names.size(), " is not that of a *.block",
           " file in its own directory, made of letters, digits, '.', '_' and '-'");
    }
    if (!names.insert(block.file).second) {
      fail(code, "the manifest lists ", block.file, " twice");
    }
    if (block.rows > kMost - rows || block.bytes > kMost - bytes) {
      fail(code, "the manifest's rows or bytes add up to more than 64 bits");
    }
    rows += block.rows;
    bytes += block.bytes;
  }
}

std::unique_ptr<File> open_manifest(FileSystem& files, const std::string& directory,
                                    const std::string& path, std::unique_ptr<FileLock>* lease) {
  try {
    if (lease == nullptr) {
      return files.open(path);
    }
    LeasedFile leased = files.open_leased(path);
    *lease = std::move(leased.lease);
    return std::move(leased.file);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::not_found) {
      throw;
    }
  }
  switch (files.status(directory).kind) {
    case FileStatus::Kind::missing:
      fail(ErrorCode::not_found, "there is no saved dataset at ", directory, ": no such directory");
    case FileStatus::Kind::file:
      fail(ErrorCode::not_found, directory, " is a file, but a saved dataset is a directory");
    default:
      fail(ErrorCode::not_found, path, " is missing: no save to that directory has finished");
  }
}

}  // namespace

bool begins_like_manifest(std::span<const std::byte> bytes) {
  return has_magic(bytes);
}

bool begins_like_manifest(const File& file) {
  std::array<std::byte, kMagic.size()> start{};
  return has_magic(std::span(start).first(file.read(0, start)));
}

Manifest read_manifest(FileSystem& files, const std::string& directory, std::string_view name,
                       std::unique_ptr<FileLock>* lease) {
  if (directory.empty()) {
    fail(ErrorCode::invalid_argument, "the path of a saved dataset is empty");
  }
  const std::string path = join_path(directory, name);
  const std::unique_ptr<File> file = open_manifest(files, directory, path, lease);
  // Someone else's file of this name may be huge.
  std::vector<std::byte> bytes(begins_like_manifest(*file) ? file->size() : 0);
  bytes.resize(file->read(0, bytes));
  try {
    return parse_manifest(bytes);
  } catch (const Error& error) {
    fail(error, path, ": ", error.what());
  }
}

}  // namespace detail

std::uint64_t Manifest::rows() const {
  std::uint64_t total = 0;
  for (const SavedBlock& block : blocks) {
    total += block.rows;
  }
  return total;
}

std::uint64_t Manifest::bytes() const {
  std::uint64_t total = 0;
  for (const SavedBlock& block : blocks) {
    total += block.bytes;
  }
  return total;
}

std::vector<std::byte> manifest_bytes(const Manifest& manifest) {
  if (manifest.version == 0 || manifest.version > kManifestVersion) {
    detail::fail(ErrorCode::invalid_argument, "this library writes manifests of version 1 to ",
                 kManifestVersion, ", not ", manifest.version);
  }
  check_schema(manifest.schema);
  detail::check_blocks(manifest.blocks, ErrorCode::invalid_argument);

  detail::Buffer out;
  out.append(detail::kMagic.data(), detail::kMagic.size());
  out.push(manifest.version);
  out.push(manifest.stage_key);
  detail::write_schema(out, manifest.schema);
  detail::write_varint(out, manifest.blocks.size());
  for (const SavedBlock& block : manifest.blocks) {
    detail::write_text(out, block.file);
    out.push(block.rows);
    out.push(block.bytes);
    out.push(block.checksum);
  }
  if (manifest.version >= detail::kVersionWithLineage) {
    detail::write_varint(out, manifest.lineage.size());
    out.append(manifest.lineage.data(), manifest.lineage.size());
  }
  out.push(detail::checksum(out.view()));
  return {out.view().begin(), out.view().end()};
}

Manifest parse_manifest(std::span<const std::byte> bytes) {
  detail::ByteReader reader(detail::checked_body(bytes));
  Manifest manifest;
  manifest.version = reader.read<std::uint32_t>();
  if (manifest.version > kManifestVersion) {
    detail::fail(ErrorCode::unsupported, "the manifest has format version ", manifest.version,
                 ", which is newer than this library's ", kManifestVersion, "; upgrade colstash");
  }
  detail::require_sound(manifest.version != 0, "the manifest has format version 0");
  manifest.stage_key = reader.read<std::uint64_t>();
  manifest.schema = detail::read_schema(reader);
  // The count is not trusted with an allocation: the reader runs out first.
  for (std::uint64_t left = reader.varint(); left != 0; --left) {
    SavedBlock& block = manifest.blocks.emplace_back();
    block.file = reader.text();
    block.rows = reader.read<std::uint64_t>();
    block.bytes = reader.read<std::uint64_t>();
    block.checksum = reader.read<std::uint64_t>();
  }
  if (manifest.version >= detail::kVersionWithLineage) {
    const detail::Bytes lineage = reader.take(reader.varint());
    manifest.lineage.assign(lineage.begin(), lineage.end());
  }
  detail::require_sound(reader.rest().empty(), "the manifest has bytes after its last field");
  detail::check_blocks(manifest.blocks, ErrorCode::corrupt);
  return manifest;
}

}  // namespace colstash
