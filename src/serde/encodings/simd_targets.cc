// What Highway's headers expect of its library: which targets this CPU has, and how to abort.
// Linking that library would add a shared object to every wheel and jar, and it calibrates a timer
// as it loads.
#include "serde/encodings/simd_targets.h"

#include <atomic>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include <hwy/targets.h>

namespace hwy {
namespace {

std::atomic<std::int64_t> only_targets = 0;  // 0 means those of the CPU

// Each target also uses the instructions of those before it. The compiler's check includes whether
// the operating system saves the wider registers.
std::int64_t cpu_targets() {
  std::int64_t targets = HWY_STATIC_TARGET;
#if HWY_ARCH_X86
  __builtin_cpu_init();  // a static constructor may get here first
  if (!(__builtin_cpu_supports("ssse3") && __builtin_cpu_supports("sse4.1") &&
        __builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("pclmul") &&
        __builtin_cpu_supports("aes"))) {
    return targets;
  }
  targets |= HWY_SSE4;
  if (!(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
        __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("fma"))) {
    return targets;
  }
  targets |= HWY_AVX2;
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512cd") &&
      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512bw")) {
    targets |= HWY_AVX3;
  }
#endif
  return targets;
}

// The kernels were tuned with AVX2, and 512-bit vectors slow some CPUs down. So those are used only
// on request, or in a build for CPUs that all have them. Tests still try every target.
std::int64_t default_targets() {
  const char* setting = std::getenv("COLSTASH_AVX512");
  const bool requested = setting != nullptr && std::string_view(setting) == "1";
  return (cpu_targets() & (requested ? ~std::int64_t{0} : ~HWY_AVX3)) | HWY_STATIC_TARGET;
}

}  // namespace

std::int64_t SupportedTargets() {
  const std::int64_t only = only_targets;
  return only != 0 ? only : cpu_targets();
}

void SetSupportedTargetsForTest(std::int64_t targets) {
  only_targets = targets;
  GetChosenTarget().Update(targets != 0 ? targets : default_targets());
}

// Left to itself, Highway would choose the best of SupportedTargets().
ChosenTarget& GetChosenTarget() {
  static ChosenTarget chosen;
  if (!chosen.IsInitialized()) {
    chosen.Update(default_targets());
  }
  return chosen;
}

// Reached only by the assertions of a debug build.
void Abort(const char* file, int line, const char* format, ...) {
  std::fprintf(stderr, "%s:%d: ", file, line);
  std::va_list arguments;
  va_start(arguments, format);
  std::vfprintf(stderr, format, arguments);
  va_end(arguments);
  std::fputc('\n', stderr);
  std::abort();
}

}  // namespace hwy
