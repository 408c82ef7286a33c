#include "baseline.h"

#include <sys/mman.h>

#include <cerrno>
#include <memory>
#include <system_error>

namespace persist_count {
namespace {

constexpr std::size_t kHugePage = std::size_t{2} << 20;

}  // namespace

Pages::Pages(std::size_t bytes)
    : size_(bytes + (2 * kHugePage)),
      mapping_(mmap(nullptr, size_, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)),
      aligned_(mapping_) {
  if (mapping_ == MAP_FAILED) {
    throw std::system_error(errno, std::generic_category(), "cannot map a baseline's memory");
  }
  std::size_t room = size_;
  std::align(kHugePage, bytes, aligned_, room);
#ifdef MADV_HUGEPAGE
  madvise(aligned_, room, MADV_HUGEPAGE);
#endif
}

Pages::~Pages() {
  munmap(mapping_, size_);
}

}  // namespace persist_count
