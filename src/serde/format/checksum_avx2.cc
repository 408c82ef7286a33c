// Compiled with -mavx2 on x86-64, so it must include nothing that other files could share.
#ifdef __AVX2__
#include <cstddef>
#include <cstdint>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace colstash::detail {

// NOLINTNEXTLINE(misc-use-internal-linkage): checksum.cc declares it
std::uint64_t checksum_with_avx2(const void* bytes, std::size_t size) {
  return XXH3_64bits(bytes, size);
}

}  // namespace colstash::detail
#endif
