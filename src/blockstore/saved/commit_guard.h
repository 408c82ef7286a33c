// Keeps other saves from replacing a host's manifest while an append reads and extends it.
#pragma once

#include <chrono>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "blockstore/saved/hosted_save.h"

namespace colstash::detail {

/// An append writes a claim and then looks for claims and staged manifests. A save that replaces
/// the dataset stages its manifest and then looks for claims. So one of any two sees the other. The
/// append then withdraws and tries again, whereas the save only waits.
///
/// One whose files have not changed for two minutes has died. They are removed, so that it fails if
/// it does go on: it looks for its claim after staging, and cannot rename what is not there.
class CommitGuard {
 public:
  CommitGuard(HostDirectory& directory, SaveId save) : directory_(directory), save_(save) {}

  /// From its return until the claim's file is removed, no other save changes the manifest. That is
  /// then the dataset's own: no staged one stands in for it.
  void claim();

  /// `present` was listed after `staged` was written.
  void wait_for_claims(const std::string& staged, HostDirectory::Listing present);

 private:
  using Time = std::chrono::milliseconds;

  bool outlasts_rivals(HostDirectory::Listing& present, Time now);
  std::vector<std::string> rival_files(const HostDirectory::Listing& present);
  bool is_alive(const std::string& name, Time modified, Time now);
  void finish_rename(const HostDirectory::Listing& present);
  void remove_rival_files(const HostDirectory::Listing& present);
  void pause() const;

  HostDirectory& directory_;
  SaveId save_;
  bool claims_ = false;
  std::set<SaveId> claimants_;  // the others that were seen with a claim
  // By a file's name and time. A save that waits writes nothing, so it lacks the directory's clock.
  std::map<std::pair<std::string, Time>, std::chrono::steady_clock::time_point> deadlines_;
  std::chrono::steady_clock::time_point began_;  // to claim, or to wait
};

}  // namespace colstash::detail
