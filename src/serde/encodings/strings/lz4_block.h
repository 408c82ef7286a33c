// One call of LZ4's compressor, for the encoding and for the sample that predicts it.
#pragma once

#include <lz4.h>

#include <cstddef>
#include <string_view>

#include "colstash/detail/buffer.h"

namespace colstash::detail::strings {

/// `text` is at most 64 KiB. With room for the worst case, LZ4 cannot fail.
inline void append_lz4_block(std::string_view text, Buffer& out) {
  const std::size_t start = out.size();
  const auto size = static_cast<int>(text.size());
  const int room = LZ4_compressBound(size);
  char* block = out.extend<char>(static_cast<std::size_t>(room));
  out.resize(start +
             static_cast<std::size_t>(LZ4_compress_default(text.data(), block, size, room)));
}

}  // namespace colstash::detail::strings
