// Encodes values, and checks a decoder against them.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "serde/encodings/strings/corpus.h"
#include "serde/encodings/strings/encoding.h"
#include "serde/encodings/strings/string_list.h"

namespace colstash::detail::strings {

/// `padding` fills the bytes after the text, which must never show in a result.
StringList to_list(const Values& values, char padding = '7');

struct Encoded {
  Buffer bytes;
  std::size_t count = 0;
  std::optional<StringBounds> bounds{};

  std::unique_ptr<StringDecoder> open(const DecodeOptions& options = {}) const;
  std::string_view view() const { return {bytes.data<char>(), bytes.size()}; }
};

/// None if the encoding cannot hold these values.
std::optional<Encoded> force(const Encoding& encoding, const Strings& strings,
                             int depth = kMaxCascade);
Encoded choose(const Values& values, const EncodeOptions& options = {});

Values read_values(StringDecoder& decoder, std::size_t begin, std::size_t count);

/// One of each kind, with operands among and near `values`.
std::vector<StringPredicate> predicates_near(const Values& values, Random& random);

void expect_reads(StringDecoder& decoder, const Values& values, Random& random);
void expect_gathers(StringDecoder& decoder, const Values& values, Random& random);
void expect_matches(StringDecoder& decoder, const Values& values, Random& random);
/// Returns whether the decoder has codes.
bool expect_codes(StringDecoder& decoder, const Values& values);
void expect_encloses(const StringBounds& bounds, const Values& values);

}  // namespace colstash::detail::strings
