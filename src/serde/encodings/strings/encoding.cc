#include "serde/encodings/strings/encoding.h"

#include <algorithm>
#include <array>

namespace colstash::detail::strings {
namespace {

// The compressors come after the encodings that may spare their estimates.
constexpr std::array kEncodings{
    &kPlain,        &kConstant, &kFixedLength, &kVariableLength, &kDictionary, &kTemplate,
    &kSharedPrefix, &kLz4,      &kAlphabet,    &kTokens,         &kLz,         &kLzLines,
};

}  // namespace

std::span<const Encoding* const> encodings() {
  return kEncodings;
}

const Encoding* find_encoding(EncodingId id) {
  if (Id{id} == Id::symbol_table) {
    return &kSymbolTable;
  }
  const auto* found = std::ranges::find(kEncodings, Id{id}, &Encoding::id);
  return found == kEncodings.end() ? nullptr : *found;
}

EncodeOptions Attempt::inner(std::size_t slot) const {
  EncodeOptions options{.scratch = scratch, .depth = inner_depth, .used = used};
  if (history != nullptr) {
    if (slot >= history->inner.size()) {
      history->inner.resize(slot + 1);
    }
    options.history = &history->inner[slot];
  }
  return options;
}

}  // namespace colstash::detail::strings
