#include "blockstore/saved/file_names.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "blockstore/disk/directories.h"
#include "blockstore/disk/paths.h"
#include "colstash/saved.h"
#include "serde/format/checksum.h"

namespace colstash::detail {
namespace {

constexpr std::string_view kBlockPrefix = "part-";
constexpr std::string_view kTemporaryPrefix = ".colstash-tmp-";
constexpr std::string_view kOldPrefix = ".colstash-old-";
constexpr std::size_t kPartitionDigits = 5;
constexpr std::uint32_t kLastTurn = 0xffff;
constexpr std::uint32_t kClaimTurn = 0xfffffffe;
constexpr std::size_t kLongestFileName = 255;
// With a tag and a suffix, this is within the 143 bytes that eCryptfs allows.
constexpr std::size_t kLongestEscaped = 100;

bool is_plain(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9') || letter == '-' ||
         letter == '_';
}

std::string name_before_tag(std::size_t partition) {
  std::string number = std::to_string(partition);
  number.insert(0, kPartitionDigits - std::min(kPartitionDigits, number.size()), '0');
  return message(kBlockPrefix, number, "-");
}

std::string hosted_tag(SaveId save, std::uint32_t rest) {
  return tag_of((std::uint64_t{save} << 32) | rest);
}

std::uint64_t bits_in_tag(std::string_view name) {
  const std::string_view tag = name.substr(name.rfind('-') + 1, kTagLength);
  std::uint64_t bits = 0;
  std::from_chars(tag.data(), tag.data() + tag.size(), bits, 16);
  return bits;
}

}  // namespace

std::string block_file_name(std::size_t partition, std::uint64_t checksum,
                            std::uint64_t stage_key) {
  const std::array<std::uint64_t, 3> identity = {partition, checksum, stage_key};
  const std::string tag = tag_of(detail::checksum(std::as_bytes(std::span(identity))));
  return message(name_before_tag(partition), tag, kBlockSuffix);
}

std::optional<std::size_t> partition_of(std::string_view name) {
  if (!name.starts_with(kBlockPrefix) || !name.ends_with(kBlockSuffix)) {
    return std::nullopt;
  }
  name.remove_suffix(kBlockSuffix.size());
  std::size_t partition = 0;
  std::from_chars(name.data() + kBlockPrefix.size(), name.data() + name.size(), partition);
  const std::string start = name_before_tag(partition);
  if (!name.starts_with(start) || !is_tag(name.substr(start.size()))) {
    return std::nullopt;
  }
  return partition;
}

bool is_block_name(std::string_view name) {
  return partition_of(name).has_value();
}

std::string temporary_name() {
  return message(kTemporaryPrefix, tag_of(random_bits()));
}

bool is_temporary_name(std::string_view name) {
  return name.starts_with(kTemporaryPrefix) && is_tag(name.substr(kTemporaryPrefix.size()));
}

std::string old_manifest_name() {
  return message(kOldPrefix, tag_of(random_bits()));
}

bool is_old_manifest_name(std::string_view name) {
  return name.starts_with(kOldPrefix) && is_tag(name.substr(kOldPrefix.size()));
}

bool is_removed_file(std::string_view name) {
  constexpr std::array<std::string_view, 4> kPrefixes = {".nfs", ".fuse_hidden", ".__afs",
                                                         ".__smb"};
  return std::ranges::any_of(kPrefixes, [&](std::string_view prefix) {
    return name.starts_with(prefix) && name.size() > prefix.size() &&
           name.find_first_not_of("0123456789abcdefABCDEF", prefix.size()) ==
               std::string_view::npos;
  });
}

bool is_part_of_save(std::string_view name) {
  return is_block_name(name) || is_temporary_name(name) || is_removed_file(name) ||
         is_old_manifest_name(name) || name == kManifestName || name == kLockName ||
         name == kGateName || name == kLineageName;
}

void refuse_foreign_file(std::string_view directory, std::string_view name) {
  fail(ErrorCode::already_exists, "cannot save to ", directory, ": it holds ", name,
       ", which is not part of a saved dataset; choose a new or empty directory");
}

std::optional<SaveId> save_of(std::string_view name) {
  if (!is_block_name(name) && !is_temporary_name(name)) {
    return std::nullopt;
  }
  return static_cast<SaveId>(bits_in_tag(name) >> 32);
}

std::string hosted_block_name(SaveId save, std::size_t position) {
  const std::string tag = hosted_tag(save, static_cast<std::uint32_t>(random_bits()));
  return message(name_before_tag(position), tag, kBlockSuffix);
}

std::string marker_name(SaveId save) {
  return message(kTemporaryPrefix, hosted_tag(save, ~0U));
}

std::string claim_name(SaveId save) {
  return message(kTemporaryPrefix, hosted_tag(save, kClaimTurn));
}

bool is_claim_name(std::string_view name) {
  return is_temporary_name(name) && turn_of(name) == kClaimTurn;
}

std::string staged_name(SaveId save, std::uint32_t turn) {
  return message(kTemporaryPrefix, hosted_tag(save, std::min(turn, kLastTurn)));
}

bool is_staged_name(std::string_view name) {
  return is_temporary_name(name) && turn_of(name) <= kLastTurn;
}

std::uint32_t turn_of(std::string_view staged_name) {
  return static_cast<std::uint32_t>(bits_in_tag(staged_name));
}

bool is_listable_name(std::string_view name) {
  const auto allowed = [](char letter) {
    return is_plain(letter) || letter == '.' || (letter >= 'A' && letter <= 'Z');
  };
  return name.size() <= kLongestFileName && name.ends_with(kBlockSuffix) &&
         std::ranges::all_of(name, allowed);
}

std::string escape_name(std::string_view name) {
  std::string escaped;
  for (const char letter : name) {
    if (is_plain(letter)) {
      escaped += letter;
    } else {
      escaped += '%';
      escaped += tag_of(static_cast<unsigned char>(letter)).substr(kTagLength - 2);
    }
    if (escaped.size() > kLongestEscaped) {
      escaped.resize(kLongestEscaped);
      return message(escaped, "~", tag_of(checksum(std::as_bytes(std::span(name)))));
    }
  }
  return escaped;
}

std::string stage_directory_name(std::string_view stage) {
  return message(escape_name(stage), kStageSuffix);
}

}  // namespace colstash::detail
