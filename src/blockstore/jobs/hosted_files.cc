// A run that takes over removes the other's claim, and then looks for a new one. The other writes
// its new claim, and then looks for its last. So at least one of them gives up.
#include "blockstore/jobs/hosted_files.h"

#include <algorithm>
#include <charconv>
#include <ranges>
#include <utility>

#include "blockstore/disk/directories.h"
#include "blockstore/disk/paths.h"
#include "blockstore/saved/manifest.h"
#include "colstash/error.h"

namespace colstash::detail {
namespace {

using Content = HostDirectory::Content;
using Listing = HostDirectory::Listing;
using Names = std::set<std::string>;
using std::chrono::milliseconds;

// Followed by the run's patience in milliseconds, "-" and a tag.
constexpr std::string_view kClaimPrefix = ".colstash-run-";

std::optional<milliseconds> patience_of(std::string_view name) {
  if (!name.starts_with(kClaimPrefix)) {
    return std::nullopt;
  }
  name.remove_prefix(kClaimPrefix.size());
  milliseconds::rep count = 0;
  std::from_chars(name.data(), name.data() + name.size(), count);
  const std::string start = message(count, "-");
  if (!name.starts_with(start) || !is_tag(name.substr(start.size()))) {
    return std::nullopt;
  }
  return milliseconds(count);
}

// False for a manifest that is damaged or too new, since nobody here reads that.
bool is_read(const std::optional<Content>& manifest, const Names& read) {
  try {
    return manifest && std::ranges::any_of(parse_manifest(*manifest).blocks, [&](const auto& one) {
             return read.contains(one.file);
           });
  } catch (const Error&) {
    return false;
  }
}

// Beside our block files, even one that is damaged past recognition.
bool is_our_manifest(const std::optional<Content>& manifest, const Listing& present) {
  return manifest && (begins_like_manifest(*manifest) ||
                      std::ranges::any_of(std::views::keys(present), is_block_name));
}

Listing files_in(HostDirectory& directory) {
  Listing present = directory.list();
  std::erase_if(present, [](const auto& entry) { return !entry.second.is_file; });
  return present;
}

}  // namespace

HostedClaim::HostedClaim(std::string id, milliseconds patience)
    : id_(std::move(id)), patience_(patience) {
  if (id_.empty()) {
    fail(ErrorCode::invalid_argument, "the id of a job is empty");
  }
}

std::string HostedClaim::directory_name() const {
  return escape_name(id_);
}

bool HostedClaim::try_take(HostDirectory& job) {
  const Listing present = replace_file(job);
  if (present.contains(std::string(kLockName))) {
    fail(ErrorCode::already_exists, "a store may be running the job '", id_, "' in ", job.path(),
         ". If none is, remove ", kLockName);
  }
  const Names rivals = rivals_in(present);
  if (!first_rivals_) {
    first_rivals_ = rivals;
    first_look_ = std::chrono::steady_clock::now();
  }
  if (!std::ranges::includes(*first_rivals_, rivals)) {
    fail_running(job);
  }
  const auto waited = std::chrono::steady_clock::now() - first_look_;
  const auto is_dead = [&](const std::string& rival) {
    const milliseconds patience = patience_of(rival).value_or(patience_);
    return waited >= patience ||
           present.at(file_).modified - present.at(rival).modified >= patience;
  };
  if (!std::ranges::all_of(rivals, is_dead)) {
    return false;
  }
  for (const std::string& rival : rivals) {
    job.remove(rival);
  }
  // A listing that ran beside a renewal may have missed both of its files.
  if (!rivals_in(job.list()).empty()) {
    fail_running(job);
  }
  return true;
}

void HostedClaim::renew(HostDirectory& job) {
  replace_file(job);
}

void HostedClaim::release(HostDirectory& job) {
  for (const std::string& name : std::exchange(ours_, {})) {
    job.remove(name);
  }
}

Listing HostedClaim::replace_file(HostDirectory& job) {
  const std::string next = message(kClaimPrefix, patience_.count(), "-", tag_of(random_bits()));
  ours_.insert(next);
  job.write(next, {});
  Listing present = job.list();
  if (!present.contains(next) || (!file_.empty() && !present.contains(file_))) {
    release(job);
    fail(ErrorCode::already_exists, "this run of the job '", id_, "' has lost ", job.path(),
         ": another run took it for dead, or the directory was removed");
  }
  file_ = next;
  for (const std::string& name : ours_) {
    if (name != file_) {
      job.remove(name);
      present.erase(name);
    }
  }
  ours_ = {file_};
  return present;
}

Names HostedClaim::rivals_in(const Listing& present) const {
  Names rivals;
  for (const auto& [name, entry] : present) {
    if (entry.is_file && name != file_ && patience_of(name)) {
      rivals.insert(name);
    }
  }
  return rivals;
}

void HostedClaim::fail_running(HostDirectory& job) const {
  fail(ErrorCode::already_exists, "the job '", id_, "' is already running in ", job.path(),
       "; wait for it to end, or use another id");
}

std::vector<std::string> stage_directory_names(HostDirectory& job) {
  std::vector<std::string> names;
  for (const auto& [name, entry] : job.list()) {
    if (!entry.is_file && name.ends_with(kStageSuffix)) {
      names.push_back(name);
    }
  }
  return names;
}

// A staged manifest can stand in for the manifest, so both go before any block does.
void discard_checkpoint(HostDirectory& stage, const Names& read) {
  const Listing present = files_in(stage);
  Names unread;
  for (const std::string& name : std::views::keys(present)) {
    if (name == kManifestName || is_staged_name(name)) {
      const std::optional<Content> manifest = stage.read(name);
      if (manifest && is_read(manifest, read)) {
        stage.write(old_manifest_name(), *manifest);
      }
      if (name != kManifestName || is_our_manifest(manifest, present)) {
        stage.remove(name);
      }
    } else if (is_old_manifest_name(name)) {
      if (!is_read(stage.read(name), read)) {
        unread.insert(name);
      }
    } else if (is_block_name(name) || is_temporary_name(name) || name == kLineageName) {
      unread.insert(name);
    }
  }
  for (const std::string& name : unread) {
    if (!read.contains(name)) {
      stage.remove(name);
    }
  }
}

void release_checkpoint(HostDirectory& stage, const Names& read) {
  for (const auto& [name, entry] : files_in(stage)) {
    if (is_old_manifest_name(name) && is_read(stage.read(name), read)) {
      for (const std::string& file : read) {
        stage.remove(file);
      }
      stage.remove(name);
    }
  }
}

}  // namespace colstash::detail
