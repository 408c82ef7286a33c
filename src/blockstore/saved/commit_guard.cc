#include "blockstore/saved/commit_guard.h"

#include <algorithm>
#include <ranges>
#include <thread>

#include "blockstore/disk/directories.h"
#include "blockstore/disk/paths.h"
#include "blockstore/saved/staged_manifests.h"
#include "colstash/error.h"

namespace colstash::detail {
namespace {

using Content = HostDirectory::Content;
using Listing = HostDirectory::Listing;

constexpr std::chrono::milliseconds kPatience = std::chrono::minutes(2);
constexpr std::chrono::milliseconds kLongestPause = std::chrono::seconds(4);

}  // namespace

void CommitGuard::claim() {
  claims_ = true;
  began_ = std::chrono::steady_clock::now();
  const std::string name = claim_name(save_);
  while (true) {
    directory_.write(name, {});
    Listing present = directory_.list();
    const auto own = present.find(name);
    if (own == present.end()) {
      fail(ErrorCode::not_found, "cannot save to ", directory_.path(), ": ", name,
           " was written, but is not listed");
    }
    if (outlasts_rivals(present, own->second.modified)) {
      finish_rename(present);
      remove_rival_files(present);
      return;
    }
    directory_.remove(name);
    pause();
  }
}

void CommitGuard::wait_for_claims(const std::string& staged, Listing present) {
  began_ = std::chrono::steady_clock::now();
  const Time now = present[staged].modified;
  while (!outlasts_rivals(present, now)) {
    pause();
    present = directory_.list();
  }
  remove_rival_files(present);
}

// If so, the only rival files in `present` are staged manifests whose saves have died.
bool CommitGuard::outlasts_rivals(Listing& present, Time now) {
  while (true) {
    const std::vector<std::string> rivals = rival_files(present);
    const auto alive = [&](const std::string& name) {
      return is_alive(name, present.at(name).modified, now);
    };
    if (std::ranges::any_of(rivals, alive)) {
      return false;
    }
    const auto claim = std::ranges::find_if(rivals, is_claim_name);
    if (claim == rivals.end()) {
      return true;
    }
    directory_.remove(*claim);
    present = directory_.list();
  }
}

std::vector<std::string> CommitGuard::rival_files(const Listing& present) {
  std::vector<std::string> rivals;
  for (const std::string& name : std::views::keys(present)) {
    if (is_claim_name(name) && name != claim_name(save_)) {
      claimants_.insert(*save_of(name));
      rivals.push_back(name);
    }
  }
  for (const std::string& staged : staged_manifests(present)) {
    if (claims_ || claimants_.contains(*save_of(staged))) {
      rivals.push_back(staged);
    }
  }
  return rivals;
}

bool CommitGuard::is_alive(const std::string& name, Time modified, Time now) {
  const Time left = kPatience - std::clamp(now - modified, Time(0), kPatience);
  const auto here = std::chrono::steady_clock::now();
  const auto deadline = deadlines_.try_emplace({name, modified}, here + left).first->second;
  return left > Time(0) && here < deadline;
}

// A save that died while it renamed has left the only whole manifest under its staged name.
void CommitGuard::finish_rename(const Listing& present) {
  const std::string manifest(kManifestName);
  for (const std::string& staged : staged_manifests(present)) {
    const std::optional<Content> content = directory_.read(staged);
    if (content && stands_in(*content, directory_.read(manifest).value_or(Content()), present)) {
      directory_.replace(staged, manifest);
      return;
    }
  }
}

void CommitGuard::remove_rival_files(const Listing& present) {
  for (const std::string& staged : rival_files(present)) {
    directory_.remove(staged);
  }
}

// At random, so that two that withdrew together do not meet again; and in proportion to the wait so
// far, which suits a fast directory and a slow one.
void CommitGuard::pause() const {
  const auto waited = std::chrono::duration_cast<Time>(std::chrono::steady_clock::now() - began_);
  const auto longest =
      static_cast<std::uint64_t>(std::clamp(waited, Time(2), kLongestPause).count());
  std::this_thread::sleep_for(Time(static_cast<Time::rep>(random_bits() % longest)));
}

}  // namespace colstash::detail
