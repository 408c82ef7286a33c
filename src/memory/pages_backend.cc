// Memory straight from the operating system.
#include "memory/backend.h"
#include "memory/pages.h"
#include "memory/slabs.h"

namespace colstash::detail {
namespace {

class PagesBackend final : public Backend {
 public:
  void* acquire(std::size_t size, std::size_t alignment) noexcept override {
    return map_pages(mapped_size(size), alignment);
  }
  void release(void* memory, std::size_t size) noexcept override {
    unmap_pages(memory, mapped_size(size));
  }

 private:
  // With no gaps between them, aligned mappings merge, and a process may have only so many.
  static std::size_t mapped_size(std::size_t size) noexcept {
    return size < kHugePage ? size : round_up(size, kHugePage);
  }
};

}  // namespace

std::unique_ptr<Backend> make_pages_backend() {
  return with_slabs(std::make_unique<PagesBackend>());
}

}  // namespace colstash::detail
