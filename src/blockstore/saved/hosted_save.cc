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
#include "colstash/error.h"
#include "colstash/saved.h"

namespace colstash::detail {
namespace {

using Content = HostDirectory::Content;
using Listing = HostDirectory::Listing;

// A save that staged its manifest this long ago, by the directory's clock, has died.
constexpr std::chrono::hours kPatience{1};

// The last first.
std::vector<std::string> staged_manifests(const Listing& present) {
  std::vector<std::string> names;
  std::ranges::copy_if(std::views::keys(present), std::back_inserter(names), is_staged_name);
  std::ranges::sort(names, std::greater(),
                    [](const std::string& name) { return std::pair(turn_of(name), name); });
  return names;
}

std::optional<std::string> missing_block(const Manifest& manifest, const Listing& present) {
  const auto missing = std::ranges::find_if(
      manifest.blocks, [&](const SavedBlock& block) { return !present.contains(block.file); });
  return missing == manifest.blocks.end() ? std::nullopt : std::optional(missing->file);
}

// Whether a rename that has got as far as `installed` could have come from `staged`.
bool stands_in(const Content& staged, const Content& installed, const Listing& present) {
  try {
    return std::ranges::mismatch(installed, staged).in1 == installed.end() &&
           !missing_block(parse_manifest(staged), present);
  } catch (const Error&) {
    return false;
  }
}

class Save {
 public:
  explicit Save(HostDirectory& directory) : directory_(directory) {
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
    std::string staged;
    try {
      directory_.write(marker_name(id_), {});
      staged = stage(write_blocks(id_));
    } catch (...) {
      tidy(&Save::remove_own_files);
      throw;
    }
    // If this fails, the staged manifest may be the only one, so everything stays.
    directory_.replace(staged, std::string(kManifestName));
    tidy(&Save::remove_unlisted);
  }

 private:
  std::string stage(const Content& manifest) {
    const std::vector<std::string> others = staged_manifests(directory_.list());
    std::string staged = staged_name(id_, others.empty() ? 0 : turn_of(others.front()) + 1);
    directory_.write(staged, manifest);
    const Listing present = directory_.list();
    if (!present.contains(marker_name(id_))) {
      fail(ErrorCode::already_exists, "cannot save to ", directory_.path(),
           ": another save to it, which began later, has taken over");
    }
    if (const auto lost = missing_block(parse_manifest(manifest), present)) {
      fail(ErrorCode::not_found, "cannot save to ", directory_.path(), ": ", *lost,
           " was written, but is not there. Every machine must reach the same directory");
    }
    return staged;
  }

  void remove_own_files() {
    const Listing present = directory_.list();
    remove(present, {id_}, is_staged_name);
    remove(present, {id_}, std::not_fn(is_staged_name));
  }

  void remove_unlisted() {
    Listing present = directory_.list();
    std::set<SaveId> ended = {id_};
    // The lock's holder has no marker to lose, so it would commit blocks that were removed.
    if (present.contains(std::string(kLockName))) {
      directory_.warn(message("older files stay in ", directory_.path(),
                              ", since another program may be saving there. If none is, remove ",
                              kLockName));
    } else {
      ended.merge(earlier_);
    }
    remove(present, ended,
           [](std::string_view name) { return is_temporary_name(name) && !is_staged_name(name); });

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
    if (const std::optional<Content> current = current_manifest(directory_)) {
      for (const SavedBlock& block : parse_manifest(*current).blocks) {
        present.erase(block.file);
      }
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
  std::set<SaveId> earlier_;  // those that had files here when this one began
  SaveId id_ = 0;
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

void save_hosted(HostDirectory& directory, const std::function<Content(SaveId)>& write_blocks) {
  Save(directory).run(write_blocks);
}

}  // namespace colstash::detail
