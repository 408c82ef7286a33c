// What the stages of a job have returned in this run, and so what each may have read.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <thread>

#include "blockstore/core/read_listeners.h"
#include "blockstore/jobs/stage.h"
#include "blockstore/tasks/call_watch.h"

namespace colstash::detail {

/// A stage is *in view* once it has returned. One that only other stages' functions asked for goes
/// out of view when those end, since a run that loads them never asks for it.
///
/// Every method, and those of a Call, may be called from any thread.
class JobHistory : public std::enable_shared_from_this<JobHistory> {
 public:
  /// Counts the times that a stage has begun or returned.
  using Moment = std::uint64_t;

  /// One call of Job::stage(), which has the stage's turn.
  class Call {
   public:
    /// `asker` is the stage whose function this is called from. `stage` must outlive the call.
    Call(JobHistory& history, const Stage& stage, std::optional<std::string> asker,
         CallWatch watch);
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call();

    std::shared_ptr<JobHistory> history() const { return history_.shared_from_this(); }
    const Stage& stage() const { return stage_; }
    const CallWatch& watch() const { return watch_; }
    Moment began() const { return began_; }

    /// Why a checkpoint that was made from `sources` is stale. It waits for those of them that
    /// other threads are looking for, but never for a function.
    Change change_since(const Sources& sources, Aspect aspect) const;
    /// The same for what a call of this run returned, which began at `moment`. Stages that have
    /// come since do not count: they are the ones after it.
    Change change_since(Moment moment, const Sources& sources) const;
    /// The same for a checkpoint of version 1 that has the stage's key.
    Change change_since_version_1() const;

    /// Says that the stage's function is about to run, or that nothing is left to compute if there
    /// is no `reason`. The partitions that are saved already were made from `kept`.
    void proceed(const Change& reason, const Sources& kept);
    /// What it has been made from so far. From one proceed() to the next, that only grows.
    std::shared_ptr<const Sources> sources();
    /// Says that the stage is about to return rows that were made from `sources`.
    void finish(const Outcome& outcome, const Sources& sources);

   private:
    friend class JobHistory;

    // These need the lock.
    void note(Source source);
    void note_earlier_stages();
    void note_earlier_reads();
    void note_read(const std::string& name);
    void note_asked_for(const Stage& asked, const Sources& sources);
    void note_running(const std::string& name);
    Change named_change(const Sources& sources, Aspect aspect) const;
    Change unnamed_change(const Sources& sources, Aspect aspect) const;

    Change own_change(const Sources& sources, Aspect aspect) const;
    std::unique_lock<std::mutex> await_lookups(const Sources& sources) const;

    JobHistory& history_;
    const Stage& stage_;
    const std::optional<std::string> asker_;
    const CallWatch watch_;
    const std::thread::id thread_ = std::this_thread::get_id();
    Moment began_ = 0;
    // The history's lock guards the rest.
    bool computing_ = false;
    Sources observed_;
    Sources kept_;
    std::shared_ptr<const Sources> sources_;  // null when it must be put together again
    std::set<std::string> asked_for_;         // which it keeps in view
  };

  /// What was last given to Call::proceed(). Throws ErrorCode::not_found if nothing was.
  Change reason(const std::string& stage) const;
  /// Says that this thread is reading a stage which has returned.
  void note_read(const std::string& stage, Learnt learnt);
  /// Adds to the sources of a stage, unless it has returned.
  void note_file(const std::string& stage, Source file);

 private:
  struct Returned {
    Outcome outcome;
    Moment first = 0;      // when it first returned
    Moment since = 0;      // when it last changed, or came into view
    bool lasting = false;  // whether it was asked for outside any stage
    std::size_t askers = 0;

    bool in_view() const { return lasting || askers != 0; }
  };

  // These need the lock.
  const Returned* find(const std::string& stage) const;
  Contents share(const std::string& stage) const;
  void update(const std::string& stage, const Returned& returned);
  bool is_outside_stages() const;

  const std::thread::id home_ = std::this_thread::get_id();
  mutable std::mutex mutex_;  // guards all below
  std::condition_variable changed_;
  Moment now_ = 0;
  std::map<std::string, Call*> calls_;
  std::map<std::string, Returned> returned_;
  std::map<Moment, std::string> latest_;    // each of those, by `since`
  std::map<Moment, std::string> replaced_;  // when one returned other rows than it had before
  Contents shares_;                         // the sum of those in view
  std::map<std::string, Change> reasons_;
  std::set<std::string> read_;          // the stages that have been read
  std::set<std::string> read_outside_;  // those whose values have been, outside any stage
};

}  // namespace colstash::detail
