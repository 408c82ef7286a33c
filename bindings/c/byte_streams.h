// The host's sinks and sources as ByteSink and ByteSource.
#pragma once

#include "arguments.h"
#include "colstash/block.h"
#include "colstash/c/block.h"
#include "status.h"

namespace colstash::c_api {

inline ByteSink to_sink(colstash_sink sink, void* context) {
  required(sink, "sink");
  return [sink, context](std::span<const std::byte> bytes) {
    call_back("sink", sink, context, bytes.data(), bytes.size());
  };
}

inline ByteSource to_source(colstash_source source, void* context) {
  required(source, "source");
  return [source, context](std::span<std::byte> buffer) {
    std::size_t filled = 0;
    call_back("source", source, context, buffer.data(), buffer.size(), &filled);
    if (filled > buffer.size()) {
      detail::fail(ErrorCode::invalid_argument, "the source claims to have put ", filled,
                   " bytes in a buffer of ", buffer.size());
    }
    return filled;
  };
}

}  // namespace colstash::c_api
