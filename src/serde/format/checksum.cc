#include "serde/format/checksum.h"

#define XXH_INLINE_ALL  // so that hosts need no libxxhash
#include <xxhash.h>

namespace colstash::detail {

#ifdef COLSTASH_AVX2_CHECKSUM
std::uint64_t checksum_with_avx2(const void* bytes, std::size_t size);
#endif

std::uint64_t checksum(Bytes bytes) {
#ifdef COLSTASH_AVX2_CHECKSUM
  if (__builtin_cpu_supports("avx2")) {
    return checksum_with_avx2(bytes.data(), bytes.size());
  }
#endif
  return XXH3_64bits(bytes.data(), bytes.size());
}

}  // namespace colstash::detail
