#include "blockstore/jobs/input_files.h"

#include <chrono>
#include <filesystem>
#include <set>

#include "blockstore/jobs/digest.h"
#include "blockstore/saved/file_names.h"

namespace colstash::detail {
namespace {

namespace fs = std::filesystem;

void add_file(Digest& digest, const fs::path& path) {
  const auto modified = std::chrono::file_clock::to_sys(fs::last_write_time(path));
  const auto since_1970 =
      std::chrono::duration_cast<std::chrono::nanoseconds>(modified.time_since_epoch());
  digest.add(path.native()).add(fs::file_size(path));
  digest.add(static_cast<std::uint64_t>(since_1970.count()));
}

// `directory` is canonical. Each is entered once, since links may lead in a circle.
void add_directory(Digest& digest, const fs::path& directory, std::set<fs::path>& entered) {
  if (!entered.insert(directory).second) {
    return;
  }
  const std::set<fs::path> paths(fs::directory_iterator(directory), fs::directory_iterator{});
  for (const fs::path& path : paths) {
    const fs::file_status status = fs::status(path);
    if (fs::is_symlink(path)) {
      digest.add(path.native()).add(fs::read_symlink(path).native());
    }
    if (fs::is_directory(status)) {
      add_directory(digest, fs::canonical(path), entered);
    } else if (fs::is_regular_file(status) && !is_removed_file(path.filename().native())) {
      add_file(digest, path);
    }
  }
}

[[noreturn]] void fail_to_examine(const std::string& path, const fs::filesystem_error& error) {
  const std::string& culprit = error.path1().empty() ? path : error.path1().native();
  throw Error(ErrorCode::io, message("cannot examine ", culprit, ": ", error.code().message()),
              error.code().value());
}

}  // namespace

std::string input_path(const std::string& path) {
  if (path.empty() || path.find('\0') != std::string::npos) {
    fail(ErrorCode::invalid_argument, "the path of an input is empty, or holds a zero byte");
  }
  try {
    return fs::absolute(path);
  } catch (const fs::filesystem_error& error) {
    fail_to_examine(path, error);
  }
}

std::optional<std::string> possible_path(const std::string& text) {
  if (text.find_first_not_of('/') == std::string::npos || text.find('\0') != std::string::npos) {
    return std::nullopt;
  }
  std::error_code error;  // such as a name that is too long
  if (!fs::status_known(fs::status(text, error))) {
    return std::nullopt;
  }
  return input_path(text);
}

std::optional<std::uint64_t> file_digest(const std::string& path, const std::string& skipped) {
  try {
    const fs::file_status status = fs::status(path);
    Digest digest;
    if (fs::is_directory(status)) {
      std::set<fs::path> entered = {skipped};
      add_directory(digest, fs::canonical(path), entered);
    } else if (fs::is_regular_file(status)) {
      add_file(digest, fs::canonical(path));
    } else if (fs::exists(status)) {
      fail(ErrorCode::invalid_argument, path,
           " is neither a file nor a directory, so nothing tells whether it has changed");
    } else {
      return std::nullopt;
    }
    return digest.value();
  } catch (const fs::filesystem_error& error) {
    fail_to_examine(path, error);
  }
}

}  // namespace colstash::detail
