// Memory from mimalloc. The library exports malloc and operator new, so linking it would take over
// the host's; loaded with RTLD_LOCAL, it serves only those who ask for it by name.
#include <dlfcn.h>

#include "memory/backend.h"
#include "memory/pages.h"
#include "memory/slabs.h"

namespace colstash::detail {
namespace {

class MimallocBackend final : public Backend {
 public:
  explicit MimallocBackend(void* library) noexcept
      : allocate_(reinterpret_cast<Allocate*>(::dlsym(library, "mi_malloc_aligned"))),
        free_(reinterpret_cast<Free*>(::dlsym(library, "mi_free"))) {}

  bool usable() const noexcept { return allocate_ != nullptr && free_ != nullptr; }

  void* acquire(std::size_t size, std::size_t alignment) noexcept override {
    return allocate_(size, alignment);
  }
  // What another thread frees stays resident until the thread that allocated it next calls
  // mimalloc, which may be never.
  void release(void* memory, std::size_t size) noexcept override {
    discard_pages(memory, size);
    free_(memory);
  }

 private:
  using Allocate = void*(std::size_t size, std::size_t alignment);
  using Free = void(void* memory);

  Allocate* allocate_;
  Free* free_;
};

}  // namespace

std::unique_ptr<Backend> make_mimalloc_backend() {
  for (const char* file : {"libmimalloc.so.2", "libmimalloc.so.3", "libmimalloc.so"}) {
    if (void* library = ::dlopen(file, RTLD_NOW | RTLD_LOCAL)) {
      auto backend = std::make_unique<MimallocBackend>(library);
      if (backend->usable()) {
        // Small allocations have too few whole pages to discard, so they are freed by the slab.
        return with_slabs(std::move(backend));
      }
    }
  }
  return nullptr;
}

}  // namespace colstash::detail
