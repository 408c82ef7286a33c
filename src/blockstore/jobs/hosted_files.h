// The files of a job that runs on a host's file system, which has no locks or leases.
#pragma once

#include <chrono>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "blockstore/saved/hosted_save.h"

namespace colstash::detail {

/// One run's sole right to a job's directory. It is an empty file, which the run must replace
/// several times within `patience`, or be taken for dead. One thread may use it at a time.
class HostedClaim {
 public:
  HostedClaim(std::string id, std::chrono::milliseconds patience);

  /// The name of the job's directory.
  std::string directory_name() const;

  /// False while another run may be alive: call it again shortly. Throws ErrorCode::already_exists
  /// once that run gives a sign of life.
  bool try_take(HostDirectory& job);
  /// Throws ErrorCode::already_exists if the claim has been lost.
  void renew(HostDirectory& job);
  void release(HostDirectory& job);

 private:
  HostDirectory::Listing replace_file(HostDirectory& job);
  std::set<std::string> rivals_in(const HostDirectory::Listing& present) const;
  [[noreturn]] void fail_running(HostDirectory& job) const;

  const std::string id_;
  const std::chrono::milliseconds patience_;
  std::string file_;            // empty until the first is written
  std::set<std::string> ours_;  // that, and those that a failure may have left
  std::optional<std::set<std::string>> first_rivals_;
  std::chrono::steady_clock::time_point first_look_;
};

std::vector<std::string> stage_directory_names(HostDirectory& job);

/// Removes what saves have left in a stage's directory, and nothing else. The block files that are
/// still `read` stay, as no checkpoint, under an old manifest that later saves respect.
void discard_checkpoint(HostDirectory& stage, const std::set<std::string>& read);
/// Removes those block files, if they stayed only to be read.
void release_checkpoint(HostDirectory& stage, const std::set<std::string>& read);

}  // namespace colstash::detail
