// Text as the rank of each byte among those that occur, which packs as numbers do.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "serde/encodings/numbers.h"
#include "serde/encodings/strings/translate_kernels.h"

namespace colstash::detail::strings {

using ByteCounts = std::array<std::uint32_t, 256>;

ByteCounts count_bytes(std::string_view text);

/// The bytes that occur, the commonest first.
std::string letters_of(const ByteCounts& counts);

/// Appends the letters of `text`, and writes its ranks, which may take its place. The caller then
/// appends those as a stream of numbers.
void write_letters(std::string_view text, char* ranks, Buffer& out);

/// Reads the letters, and the ranks of `size` bytes.
class LetterDecoder {
 public:
  LetterDecoder(ByteReader& payload, std::size_t size, const DecodeOptions& options);

  /// Buffer::kPadding bytes past `out` may be overwritten.
  void read(std::size_t from, std::size_t size, char* out);
  std::string describe() const { return ranks_->describe(); }

 private:
  ByteTable letters_;  // Every rank has one, so ranks need no check.
  std::unique_ptr<NumberDecoder> ranks_;
};

}  // namespace colstash::detail::strings
