// A save removes the files of the saves that began before it, and of no others. Two steps keep that
// from harming one that still runs. The remover takes away the other's marker, and then looks for
// its staged manifest. The other stages its manifest, and then looks for its marker. So either the
// other gives up, or its files are spared.
#include "blockstore/saved/hosted_save.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "blockstore/disk/directories.h"
#include "blockstore/disk/paths.h"
#include "blockstore/saved/appended_manifest.h"
#include "blockstore/saved/commit_guard.h"
#include "blockstore/saved/staged_manifests.h"
#include "colstash/error.h"
#include "colstash/saved.h"

namespace colstash::detail {
namespace {

using Content = HostDirectory::Content;
using Listing = HostDirectory::Listing;

// A save that staged its manifest this long ago, by the directory's clock, has died.
constexpr std::chrono::hours kPatience{1};

// An append shares the directory, so it takes another save for dead only after so long a silence.
constexpr std::chrono::hours kLongestSilence{24};

class Save {
 public:
  Save(HostDirectory& directory, SaveMode mode) : directory_(directory), mode_(mode) {
    for (const auto& [name, entry] : check_save_target(directory)) {
      if (const std::optional<SaveId> save = save_of(name)) {
        earlier_.insert(*save);
      }
    }
    do {
      id_ = static_cast<SaveId>(random_bits());
    } while (earlier_.contains(id_));
  }

  void run(const std::function<Content(SaveId)>& write_blocks) {
    CommitGuard guard(directory_, id_);
    Listing present;
    try {
      directory_.write(marker_name(id_), {});
      Content manifest = write_blocks(id_);
      if (mode_ != SaveMode::replace) {
        guard.claim();
        manifest = after_current(std::move(manifest));
      }
      present = stage(manifest);
    } catch (...) {
      tidy(&Save::remove_own_files);
      throw;
    }
    // If this fails, the staged manifest may be the only one, so everything stays.
    if (mode_ == SaveMode::replace) {
      guard.wait_for_claims(staged_, std::move(present));
    }
    directory_.replace(staged_, std::string(kManifestName));
    tidy(&Save::remove_unlisted);
  }

 private:
  Content after_current(Content added) {
    const std::optional<Content> current = directory_.read(std::string(kManifestName));
    if (!current) {
      return added;
    }
    if (mode_ == SaveMode::create) {
      fail(ErrorCode::already_exists, directory_.path(), " already holds a dataset");
    }
    try {
      return manifest_bytes(appended_manifest(parse_manifest(*current), parse_manifest(added)));
    } catch (const Error& error) {
      fail(error, "cannot append to ", directory_.path(), ": ", error.what());
    }
  }

  // Returns what is there afterwards.
  Listing stage(const Content& manifest) {
    const std::vector<std::string> others = staged_manifests(directory_.list());
    staged_ = staged_name(id_, others.empty() ? 0 : turn_of(others.front()) + 1);
    directory_.write(staged_, manifest);
    Listing present = directory_.list();
    if (!present.contains(marker_name(id_))) {
      fail(ErrorCode::already_exists, "cannot save to ", directory_.path(),
           ": another save to it, which began later, has taken over");
    }
    if (mode_ != SaveMode::replace && !present.contains(claim_name(id_))) {
      fail(ErrorCode::already_exists, "cannot save to ", directory_.path(),
           ": this save stalled for so long that another has taken over");
    }
    if (const auto lost = missing_block(parse_manifest(manifest), present)) {
      fail(ErrorCode::not_found, "cannot save to ", directory_.path(), ": ", *lost,
           " was written, but is not there. Every machine must reach the same directory");
    }
    return present;
  }

  void remove_own_files() {
    Listing present = directory_.list();
    remove(present, {id_}, is_staged_name);
    if (!staged_.empty()) {
      spare_current_blocks(present);  // an append may have taken it for dead, and renamed for it
    }
    remove(present, {id_}, std::not_fn(is_staged_name));
  }

  bool spare_current_blocks(Listing& present) {
    const std::optional<Content> current = current_manifest(directory_);
    if (current) {
      for (const SavedBlock& block : parse_manifest(*current).blocks) {
        present.erase(block.file);
      }
    }
    return current.has_value();
  }

  // The earlier saves whose files this one may remove.
  std::set<SaveId> overtaken(const Listing& present) const {
    if (mode_ != SaveMode::append) {
      return earlier_;
    }
    const auto marker = present.find(marker_name(id_));
    if (marker == present.end()) {
      return {};
    }
    std::set<SaveId> silent = earlier_;
    for (const auto& [name, entry] : present) {
      const std::optional<SaveId> save = save_of(name);
      if (save && marker->second.modified - entry.modified < kLongestSilence) {
        silent.erase(*save);
      }
    }
    return silent;
  }

  void remove_unlisted() {
    if (mode_ != SaveMode::replace) {
      directory_.remove(claim_name(id_));
    }
    Listing present = directory_.list();
    std::set<SaveId> ended = {id_};
    // The lock's holder has no marker to lose, so it would commit blocks that were removed.
    if (present.contains(std::string(kLockName))) {
      directory_.warn(message("older files stay in ", directory_.path(),
                              ", since another program may be saving there. If none is, remove ",
                              kLockName));
    } else {
      ended.merge(overtaken(present));
    }
    remove(present, ended, [](std::string_view name) {
      return is_temporary_name(name) && !is_staged_name(name) && !is_claim_name(name);
    });

    present = directory_.list();
    const auto manifest = present.find(std::string(kManifestName));
    if (manifest == present.end()) {
      return;  // another save is replacing it, and will clear up in its turn
    }
    for (const std::string& staged : staged_manifests(present)) {
      if (manifest->second.modified - present.at(staged).modified < kPatience) {
        ended.erase(*save_of(staged));
      }
    }
    remove(present, ended, is_staged_name);
    // Read last: a save whose staged manifest was not listed may just have renamed it.
    if (spare_current_blocks(present)) {
      spare_files_of_old_manifests(present);
      remove(present, ended, is_block_name);
    }
  }

  // A local save left those for their readers, whom a host cannot see. The last of them tidies.
  void spare_files_of_old_manifests(Listing& present) {
    std::vector<std::string> names;
    std::ranges::copy_if(std::views::keys(present), std::back_inserter(names),
                         is_old_manifest_name);
    for (const std::string& name : names) {
      if (const std::optional<Content> old = directory_.read(name)) {
        for (const SavedBlock& block : parse_manifest(*old).blocks) {
          present.erase(block.file);
        }
      }
    }
  }

  void remove(const Listing& present, const std::set<SaveId>& saves,
              const std::function<bool(std::string_view)>& wanted) {
    for (const auto& [name, entry] : present) {
      const std::optional<SaveId> save = save_of(name);
      if (save && saves.contains(*save) && wanted(name)) {
        directory_.remove(name);
      }
    }
  }

  void tidy(void (Save::*removal)()) {
    try {
      (this->*removal)();
    } catch (const Error& error) {
      directory_.warn(message("files that are not needed stay in ", directory_.path(),
                              " until a later save: ", error.what()));
    }
  }

  HostDirectory& directory_;
  SaveMode mode_;
  std::set<SaveId> earlier_;  // those that had files here when this one began
  SaveId id_ = 0;
  std::string staged_;  // empty until its manifest is being staged
};

}  // namespace

// Where a rename takes several steps, the manifest is for a moment missing, or only the start of a
// staged one. The dataset is then that of the last staged manifest whose blocks are all there.
std::optional<Content> current_manifest(HostDirectory& directory) {
  const std::string name(kManifestName);
  while (true) {
    std::optional<Content> installed = directory.read(name);
    std::optional<Error> damage;
    try {
      if (installed) {
        parse_manifest(*installed);
        return installed;
      }
    } catch (const Error& error) {
      damage = error;
    }

    const Listing present = directory.list();
    std::vector<std::optional<Content>> staged;
    for (const std::string& staged_file : staged_manifests(present)) {
      staged.push_back(directory.read(staged_file));
    }
    if (!std::ranges::all_of(staged, &std::optional<Content>::has_value) ||
        directory.read(name) != installed) {
      continue;  // a rename has gone on meanwhile
    }
    for (const std::optional<Content>& content : staged) {
      if (stands_in(*content, installed.value_or(Content()), present)) {
        return content;
      }
    }
    if (damage) {
      fail(*damage, join_path(directory.path(), name), ": ", damage->what());
    }
    return std::nullopt;
  }
}

Listing check_save_target(HostDirectory& directory) {
  Listing present = directory.list();
  for (const auto& [name, entry] : present) {
    // A stage's unfinished checkpoint is its job's.
    if (!entry.is_file || !is_part_of_save(name) || name == kLineageName) {
      refuse_foreign_file(directory.path(), name);
    }
  }
  current_manifest(directory);  // it may be another program's, or a newer version's
  return present;
}

void save_hosted(HostDirectory& directory, const std::function<Content(SaveId)>& write_blocks,
                 SaveMode mode) {
  Save(directory, mode).run(write_blocks);
}

}  // namespace colstash::detail
