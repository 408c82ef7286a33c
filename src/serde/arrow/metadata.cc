#include "serde/arrow/metadata.h"

#include <cstdint>

#include "serde/encodings/bytes.h"

namespace colstash::detail {
namespace {

std::int32_t read_length(const char*& cursor) {
  return load<std::int32_t>(std::exchange(cursor, cursor + sizeof(std::int32_t)));
}

bool read_text(const char*& cursor, std::string& text) {
  const std::int32_t length = read_length(cursor);
  if (length < 0) {
    return false;
  }
  text.assign(cursor, static_cast<std::size_t>(length));
  cursor += length;
  return true;
}

void write_length(std::size_t length, std::string& encoded) {
  const auto narrow = static_cast<std::int32_t>(length);
  encoded.append(reinterpret_cast<const char*>(&narrow), sizeof(narrow));
}

}  // namespace

std::optional<Metadata> decode_metadata(const char* encoded) {
  const std::int32_t pairs = encoded != nullptr ? read_length(encoded) : 0;
  if (pairs < 0) {
    return std::nullopt;
  }
  Metadata metadata;
  for (std::int32_t index = 0; index < pairs; ++index) {
    auto& [key, value] = metadata.emplace_back();
    if (!read_text(encoded, key) || !read_text(encoded, value)) {
      return std::nullopt;
    }
  }
  return metadata;
}

std::string encode_metadata(const Metadata& metadata) {
  std::string encoded;
  if (!metadata.empty()) {
    write_length(metadata.size(), encoded);
  }
  for (const auto& [key, value] : metadata) {
    write_length(key.size(), encoded);
    encoded += key;
    write_length(value.size(), encoded);
    encoded += value;
  }
  return encoded;
}

}  // namespace colstash::detail
