#include "output.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "escape.h"

namespace block_dump {

void Output::print(std::string_view text) {
  constexpr std::size_t kFlushAt = std::size_t{64} << 10;
  pending_ += text;
  if (pending_.size() >= kFlushAt) {
    flush();
  }
}

void Output::flush() {
  std::string_view rest = pending_;
  int error = 0;
  while (!rest.empty() && error == 0) {
    const ssize_t written = ::write(STDOUT_FILENO, rest.data(), rest.size());
    if (written >= 0) {
      rest.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno != EINTR) {
      error = errno;
    }
  }
  pending_.clear();
  if (error != 0 && !(error == EPIPE && outlive_reader_)) {
    throw OutputEnded{error};
  }
}

void complain(std::string_view message) {
  std::fprintf(stderr, "block-dump: %s\n", for_terminal(message).c_str());
}

}  // namespace block_dump
