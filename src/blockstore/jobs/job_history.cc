#include "blockstore/jobs/job_history.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "blockstore/jobs/digest.h"

namespace colstash::detail {
namespace {

using Kind = Source::Kind;

// Stages further back count only in a sum, or a job's checkpoints would grow as the square of their
// number.
constexpr std::size_t kMostNamed = 128;

Contents share_of(const std::string& stage, const Contents& contents) {
  return {Digest().add(stage).add(contents.rows).value(),
          Digest().add(stage).add(contents.cuts).value()};
}

Contents plus(const Contents& sum, const Contents& share) {
  return {sum.rows + share.rows, sum.cuts + share.cuts};
}

Contents minus(const Contents& sum, const Contents& share) {
  return {sum.rows - share.rows, sum.cuts - share.cuts};
}

bool has_rows_of_a_stage(const Source& source) {
  return source.kind == Kind::earlier || source.kind == Kind::meanwhile;
}

std::string stage_changed_text(const std::string& stage) {
  return changed_text({Kind::earlier, stage});
}

}  // namespace

JobHistory::Call::Call(JobHistory& history, const Stage& stage, std::optional<std::string> asker,
                       CallWatch watch)
    : history_(history), stage_(stage), asker_(std::move(asker)), watch_(std::move(watch)) {
  const std::scoped_lock lock(history_.mutex_);
  began_ = ++history_.now_;
  if (stage_.dependence == Dependence::earlier) {
    note_earlier_stages();
  } else if (stage_.follows_reads()) {
    note_earlier_reads();
  }
  for (const auto& [name, other] : history_.calls_) {
    note_running(name);
    other->note_running(stage_.name);
  }
  history_.calls_.emplace(stage_.name, this);
}

JobHistory::Call::~Call() {
  const std::scoped_lock lock(history_.mutex_);
  for (const std::string& name : asked_for_) {
    Returned returned = *history_.find(name);
    --returned.askers;
    history_.update(name, returned);
  }
  history_.calls_.erase(stage_.name);
  history_.changed_.notify_all();
}

Change JobHistory::Call::change_since(const Sources& sources, Aspect aspect) const {
  if (Change change = own_change(sources, aspect)) {
    return change;
  }
  const std::unique_lock lock = await_lookups(sources);
  const Change change = named_change(sources, aspect);
  return change ? change : unnamed_change(sources, aspect);
}

Change JobHistory::Call::change_since(Moment moment, const Sources& sources) const {
  if (Change change = own_change(sources, Aspect::rows)) {
    return change;
  }
  const std::unique_lock lock = await_lookups(sources);
  const auto& replaced = history_.replaced_;
  for (auto entry = replaced.upper_bound(moment); entry != replaced.end(); ++entry) {
    const std::string& name = entry->second;
    if (stage_.dependence == Dependence::earlier && name != stage_.name &&
        history_.find(name)->first < moment) {
      return stage_changed_text(name);
    }
  }
  return named_change(sources, Aspect::rows);
}

Change JobHistory::Call::change_since_version_1() const {
  if (stage_.dependence == Dependence::named) {
    return stage_.change_since_version_1;
  }
  const std::scoped_lock lock(history_.mutex_);
  for (const auto& [name, returned] : history_.returned_) {
    if (!returned.outcome.as_in_version_1 && name != stage_.name) {
      return stage_changed_text(name);
    }
  }
  return std::nullopt;
}

// What came before the partitions that are kept is what comes before this call. It is the rest that
// this run may never see, and the reads that it may never repeat.
void JobHistory::Call::proceed(const Change& reason, const Sources& kept) {
  const std::scoped_lock lock(history_.mutex_);
  history_.reasons_[stage_.name] = reason;
  computing_ = reason.has_value();
  kept_ = kept;
  std::erase_if(kept_, [&](const Source& source) {
    return source.kind != Kind::nested_file && source.kind != Kind::meanwhile &&
           source.kind != Kind::unfinished &&
           (source.kind != Kind::earlier || !stage_.follows_reads());
  });
  sources_.reset();
  history_.changed_.notify_all();
}

std::shared_ptr<const Sources> JobHistory::Call::sources() {
  const std::scoped_lock lock(history_.mutex_);
  if (!sources_) {
    Sources all = stage_.declared;
    all.insert(observed_.begin(), observed_.end());
    all.insert(kept_.begin(), kept_.end());
    sources_ = std::make_shared<const Sources>(std::move(all));
  }
  return sources_;
}

void JobHistory::Call::finish(const Outcome& outcome, const Sources& sources) {
  const std::scoped_lock lock(history_.mutex_);
  const Moment now = ++history_.now_;
  const Returned* before = history_.find(stage_.name);
  Returned returned = before != nullptr ? *before : Returned{.outcome = outcome, .first = now};
  if (returned.outcome.contents.rows != outcome.contents.rows) {
    history_.replaced_.emplace(now, stage_.name);
  }
  if (returned.outcome.contents != outcome.contents || !returned.in_view()) {
    returned.since = now;
  }
  returned.outcome = outcome;

  if (asker_) {
    Call& asker = *history_.calls_.at(*asker_);
    returned.askers += static_cast<std::size_t>(asker.asked_for_.insert(stage_.name).second);
    asker.note_asked_for(stage_, sources);
  } else {
    returned.lasting = true;
  }
  history_.update(stage_.name, returned);
  for (const auto& [name, other] : history_.calls_) {
    const bool may_read = other->stage_.dependence == Dependence::earlier
                              ? other->began_ < returned.since
                              : name == asker_;
    if (other != this && may_read) {
      other->note({Kind::meanwhile, stage_.name, outcome.contents});
    }
  }
}

void JobHistory::Call::note(Source source) {
  if (observed_.insert(std::move(source)).second) {
    sources_.reset();
  }
}

void JobHistory::Call::note_earlier_stages() {
  for (const auto& [since, name] :
       history_.latest_ | std::views::reverse | std::views::take(kMostNamed)) {
    const Returned& returned = *history_.find(name);
    if (name != stage_.name) {
      note({returned.in_view() ? Kind::earlier : Kind::meanwhile, name, returned.outcome.contents});
    }
  }
  note({Kind::all_earlier, "", minus(history_.shares_, history_.share(stage_.name))});
}

void JobHistory::Call::note_earlier_reads() {
  const bool is_seen = stage_.dependence == Dependence::read_unseen;
  for (const std::string& name : is_seen ? history_.read_outside_ : history_.read_) {
    note_read(name);
  }
}

void JobHistory::Call::note_read(const std::string& name) {
  const Returned& returned = *history_.find(name);
  if (name != stage_.name) {
    note({returned.lasting ? Kind::earlier : Kind::meanwhile, name, returned.outcome.contents});
  }
}

// A stage that is loaded reads nothing, so no read tells what it was made from.
void JobHistory::Call::note_asked_for(const Stage& asked, const Sources& sources) {
  for (const Source& source : sources) {
    if (source.kind == Kind::file || source.kind == Kind::nested_file) {
      note({Kind::nested_file, source.name, source.contents});
    }
  }
  if (asked.items != nullptr) {
    for (const Source& file : asked.items->files()) {
      note(file);
    }
  }
  if (stage_.follows_reads()) {
    for (const auto& [name, returned] : history_.returned_) {
      note_read(name);
    }
  }
}

void JobHistory::Call::note_running(const std::string& name) {
  const Returned* returned = history_.find(name);
  if (stage_.dependence == Dependence::earlier && (returned == nullptr || !returned->in_view())) {
    note({Kind::unfinished, name});
  }
}

// A stage that another thread is computing may come out different, and this one's function may be
// about to wait for it.
Change JobHistory::Call::named_change(const Sources& sources, Aspect aspect) const {
  for (const Source& source : sources | std::views::filter(has_rows_of_a_stage)) {
    const auto call = history_.calls_.find(source.name);
    const Returned* returned = history_.find(source.name);
    if (call != history_.calls_.end() && call->second->computing_) {
      return message("stage '", source.name, "' is being computed again");
    }
    if (returned != nullptr &&
        returned->outcome.contents.of(aspect) != source.contents.of(aspect)) {
      return message(changed_text(source),
                     stage_.follows_reads() ? ", and was read before or during this one" : "");
    }
    if (returned == nullptr && source.kind == Kind::earlier) {
      return message("stage '", source.name, "' no longer comes before it");
    }
  }
  return std::nullopt;
}

// Leaves the stages that are named out of both sums, and compares what is left.
Change JobHistory::Call::unnamed_change(const Sources& sources, Aspect aspect) const {
  const Source* all = find_source(sources, Kind::all_earlier, "");
  if (all == nullptr) {
    return std::nullopt;
  }
  Contents before = all->contents;
  std::set<std::string> named = {stage_.name};
  for (const Source& source : sources) {
    if (has_rows_of_a_stage(source) || source.kind == Kind::unfinished) {
      named.insert(source.name);
    }
    if (source.kind == Kind::earlier) {
      before = minus(before, share_of(source.name, source.contents));
    }
  }
  Contents now = history_.shares_;
  for (const std::string& name : named) {
    now = minus(now, history_.share(name));
  }
  if (now.of(aspect) == before.of(aspect)) {
    return std::nullopt;
  }
  if (before == Contents{}) {  // all of them were named
    for (const auto& [name, returned] : history_.returned_) {
      if (returned.in_view() && !named.contains(name)) {
        return message("stage '", name, "' is new before it");
      }
    }
  }
  return changed_text(*all);
}

Change JobHistory::Call::own_change(const Sources& sources, Aspect aspect) const {
  if (Change change = declared_change(sources, stage_.declared, aspect)) {
    return change;
  }
  if (aspect == Aspect::rows && find_source(sources, Kind::nested_file, "") != nullptr) {
    return "it caches files that the job cannot follow, and names no inputs";
  }
  for (const Source& source : sources) {
    if (source.kind == Kind::nested_file && aspect == Aspect::rows &&
        stage_.digest_of_file(source.name) != source.contents.rows) {
      return changed_text(source);
    }
  }
  return std::nullopt;
}

// Only for calls that began before this one, so that no two wait for each other.
std::unique_lock<std::mutex> JobHistory::Call::await_lookups(const Sources& sources) const {
  const auto is_looking = [&](const Source& source) {
    const auto call = history_.calls_.find(source.name);
    return has_rows_of_a_stage(source) && call != history_.calls_.end() &&
           call->second->began_ < began_ && !call->second->computing_;
  };
  std::unique_lock lock(history_.mutex_);
  while (!history_.changed_.wait_for(lock, kCheckInterval,
                                     [&] { return std::ranges::none_of(sources, is_looking); })) {
    lock.unlock();
    watch_.check();
    lock.lock();
  }
  return lock;
}

Change JobHistory::reason(const std::string& stage) const {
  const std::scoped_lock lock(mutex_);
  const auto entry = reasons_.find(stage);
  if (entry == reasons_.end()) {
    fail(ErrorCode::not_found, "the job has neither loaded nor computed a stage '", stage, "'");
  }
  return entry->second;
}

void JobHistory::note_read(const std::string& stage, Learnt learnt) {
  const std::scoped_lock lock(mutex_);
  read_.insert(stage);
  if (learnt == Learnt::values && is_outside_stages()) {
    read_outside_.insert(stage);
  }
  for (const auto& [name, call] : calls_) {
    if (call->stage_.follows_reads()) {
      call->note_read(stage);
    }
  }
}

void JobHistory::note_file(const std::string& stage, Source file) {
  const std::scoped_lock lock(mutex_);
  if (const auto call = calls_.find(stage); call != calls_.end()) {
    call->second->note(std::move(file));
  }
}

// An engine reads on threads of its own, so any but the job's may be working for a stage.
bool JobHistory::is_outside_stages() const {
  const auto is_at_home = [&](const auto& entry) { return entry.second->thread_ == home_; };
  return calls_.empty() ||
         (std::this_thread::get_id() == home_ && std::ranges::none_of(calls_, is_at_home));
}

const JobHistory::Returned* JobHistory::find(const std::string& stage) const {
  const auto entry = returned_.find(stage);
  return entry == returned_.end() ? nullptr : &entry->second;
}

Contents JobHistory::share(const std::string& stage) const {
  const Returned* returned = find(stage);
  if (returned == nullptr || !returned->in_view()) {
    return {};
  }
  return share_of(stage, returned->outcome.contents);
}

void JobHistory::update(const std::string& stage, const Returned& returned) {
  if (const Returned* before = find(stage)) {
    latest_.erase(before->since);
  }
  shares_ = minus(shares_, share(stage));
  returned_.insert_or_assign(stage, returned);
  shares_ = plus(shares_, share(stage));
  latest_.emplace(returned.since, stage);
}

}  // namespace colstash::detail
