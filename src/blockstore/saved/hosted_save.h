// Saving through a host's files, such as an object store's, which have no lock or atomic rename.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "blockstore/saved/file_names.h"

namespace colstash::detail {

/// One directory of a host's. colstash/c/saved.h says what each operation must do.
class HostDirectory {
 public:
  struct Entry {
    bool is_file = true;
    std::chrono::milliseconds modified{};
  };
  using Listing = std::map<std::string, Entry>;
  using Content = std::vector<std::byte>;

  virtual std::string path() const = 0;
  virtual Listing list() = 0;
  virtual std::optional<Content> read(const std::string& name) = 0;
  virtual void write(const std::string& name, const Content& content) = 0;
  virtual void replace(const std::string& from, const std::string& to) = 0;
  virtual void remove(const std::string& name) = 0;
  virtual void warn(const std::string& text) = 0;

 protected:
  ~HostDirectory() = default;
};

/// The manifest of the dataset that the directory holds, if any. Throws if it is damaged.
std::optional<HostDirectory::Content> current_manifest(HostDirectory& directory);

/// Returns what is there. Throws if that is anything but a saved dataset.
HostDirectory::Listing check_save_target(HostDirectory& directory);

/// What to do with a dataset that is there: replace it, add rows to it, or fail.
enum class SaveMode : std::uint8_t { replace, append, create };

/// `write_blocks` names its files with hosted_block_name(), and returns their manifest.
void save_hosted(HostDirectory& directory,
                 const std::function<HostDirectory::Content(SaveId)>& write_blocks,
                 SaveMode mode = SaveMode::replace);

}  // namespace colstash::detail
