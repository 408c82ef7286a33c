// Memory from jemalloc. It cannot be loaded once a process is running, so it is looked for among
// what the program was linked with: colstash::jemalloc puts it there, behind the C library.
#include <dlfcn.h>
#include <sys/types.h>

#include <bit>
#include <string>

#include "memory/backend.h"

namespace colstash::detail {
namespace {

// The values of MALLOCX_TCACHE_NONE and MALLOCX_ARENA, which are part of jemalloc's binary
// interface. The lowest bits of the flags hold the logarithm of the alignment.
constexpr int kNoThreadCache = 1 << 8;
constexpr int arena_flag(unsigned arena) {
  return static_cast<int>(arena + 1) << 20;
}

class JemallocBackend final : public Backend {
 public:
  /// Makes an arena of our own, which returns pages as soon as they are free. The host's arenas,
  /// if it uses jemalloc too, keep their settings.
  bool open() {
    if (allocate_ == nullptr || free_ == nullptr || control_ == nullptr) {
      return false;
    }
    unsigned arena = 0;
    std::size_t length = sizeof arena;
    if (control_("arenas.create", &arena, &length, nullptr, 0) != 0) {
      return false;
    }
    flags_ = arena_flag(arena) | kNoThreadCache;
    return set_to_zero(arena, "muzzy_decay_ms") && set_to_zero(arena, "dirty_decay_ms");
  }

  void* acquire(std::size_t size, std::size_t alignment) noexcept override {
    return allocate_(size, flags_ | std::countr_zero(alignment));
  }
  void release(void* memory, std::size_t /*size*/) noexcept override { free_(memory, flags_); }

 private:
  using Allocate = void*(std::size_t size, int flags);
  using Free = void(void* memory, int flags);
  using Control = int(const char* name, void* old_value, std::size_t* old_length, void* new_value,
                      std::size_t new_length);

  bool set_to_zero(unsigned arena, const char* setting) {
    const std::string name = "arena." + std::to_string(arena) + "." + setting;
    ssize_t zero = 0;
    return control_(name.c_str(), nullptr, nullptr, &zero, sizeof zero) == 0;
  }

  Allocate* allocate_ = reinterpret_cast<Allocate*>(::dlsym(RTLD_DEFAULT, "mallocx"));
  Free* free_ = reinterpret_cast<Free*>(::dlsym(RTLD_DEFAULT, "dallocx"));
  Control* control_ = reinterpret_cast<Control*>(::dlsym(RTLD_DEFAULT, "mallctl"));
  int flags_ = 0;
};

}  // namespace

std::unique_ptr<Backend> make_jemalloc_backend() {
  auto backend = std::make_unique<JemallocBackend>();
  if (!backend->open()) {
    return nullptr;
  }
  return backend;
}

}  // namespace colstash::detail
