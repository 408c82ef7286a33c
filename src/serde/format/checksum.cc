#include "serde/format/checksum.h"

#define XXH_INLINE_ALL  // so that hosts need no libxxhash
#include <xxhash.h>

namespace colstash::detail {

std::uint64_t checksum(Bytes bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

std::array<std::uint64_t, 2> fingerprint(Bytes bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.low64, hash.high64};
}

}  // namespace colstash::detail
