#include "serde/encodings/strings/pattern.h"

#include <bitset>
#include <limits>

namespace colstash::detail::strings {
namespace {

// Added to the count of fields.
constexpr std::size_t kHasJoins = 64;
constexpr std::size_t kHasTail = 128;
// A byte holds a field's notation above the width of its type.
constexpr unsigned kNotationUnit = 16;

using FieldSet = std::bitset<Pattern::kMaxFields>;

void write_field(const PatternField& field, Buffer& out) {
  write_text(out, field.before);
  out.push(static_cast<std::uint8_t>(field.width));
  out.push(static_cast<std::uint8_t>(static_cast<unsigned>(field.notation) * kNotationUnit +
                                     field.type().width));
  if (field.notation == Notation::fraction) {
    out.push(static_cast<std::uint8_t>(field.scale));
  } else if (field.notation == Notation::word) {
    out.push(static_cast<std::uint8_t>(field.words.size()));
    for (const std::string& word : field.words) {
      write_text(out, word);
    }
  }
}

void write_join(const Join& join, Buffer& out) {
  out.push(static_cast<std::uint8_t>(join.places.size()));
  for (const Place& place : join.places) {
    out.push(static_cast<std::uint8_t>(place.field));
    write_varint(out, place.least);
    write_varint(out, place.radix);
  }
}

std::vector<std::string> read_words(ByteReader& payload) {
  const std::size_t count = payload.read<std::uint8_t>();
  require_sound(count >= 1 && count <= PatternField::kMaxWords,
                "a field of a template has no words, or too many");
  std::vector<std::string> words(count);
  for (std::string& word : words) {
    const std::string_view text = payload.text();
    require_sound(text.size() <= PatternField::kLongestWord, "a word of a template is too long");
    word = text;
  }
  return words;
}

PatternField read_field(ByteReader& payload) {
  PatternField field{.before = std::string(payload.text())};
  field.width = payload.read<std::uint8_t>();
  const unsigned form = payload.read<std::uint8_t>();
  field.notation = static_cast<Notation>(form / kNotationUnit);
  field.wide = form % kNotationUnit == kUint64.width;
  require_sound(field.notation <= Notation::word, "a field of a template has an unknown notation");
  bool possible = field.width >= 1 && field.width <= field.most_digits();
  if (field.notation == Notation::fraction) {
    field.scale = payload.read<std::uint8_t>();
    possible = field.width < field.scale && field.scale < field.most_digits() &&
               field.wide == (field.scale >= kGroupDigits);
  } else if (field.notation == Notation::word) {
    field.words = read_words(payload);
    possible = field.width == 1 && !field.wide;
  }
  require_sound(possible && form % kNotationUnit == field.type().width,
                "a field of a template has an impossible width");
  return field;
}

Join read_join(ByteReader& payload, const std::vector<PatternField>& fields, FieldSet& joined) {
  Join join;
  std::uint64_t room = Join::kMaxProduct;
  for (std::size_t left = payload.read<std::uint8_t>(); left > 0; --left) {
    const Place place{payload.read<std::uint8_t>(), payload.varint(), payload.varint()};
    require_sound(place.field < fields.size() && !joined[place.field],
                  "a template joins a field that it lacks, or one field twice");
    const std::uint64_t highest = fields[place.field].highest();
    require_sound(place.radix >= 2 && place.radix <= room && place.least <= highest &&
                      place.radix - 1 <= highest - place.least,
                  "a joined field of a template has an impossible range");
    room /= place.radix;
    joined.set(place.field);
    join.places.push_back(place);
  }
  require_sound(join.places.size() >= 2, "a template joins fewer than two fields");
  return join;
}

}  // namespace

std::uint64_t PatternField::highest() const {
  switch (notation) {
    case Notation::decimal:
      return power(10, most_digits()) - 1;
    case Notation::fraction:
      return power(10, scale) - 1;
    case Notation::word:
      return words.size() - 1;
    default:
      return wide ? std::numeric_limits<std::uint64_t>::max()
                  : std::numeric_limits<std::uint32_t>::max();
  }
}

std::uint64_t Join::product() const {
  std::uint64_t product = 1;
  for (const Place& place : places) {
    product *= place.radix;
  }
  return product;
}

std::size_t Pattern::text_size() const {
  std::size_t size = suffix.size();
  for (const PatternField& field : fields) {
    size += field.before.size();
  }
  return size;
}

std::vector<std::size_t> Pattern::lone_fields() const {
  FieldSet joined;
  for (const Join& join : joins) {
    for (const Place& place : join.places) {
      joined.set(place.field);
    }
  }
  std::vector<std::size_t> lone;
  for (std::size_t index = 0; index < fields.size(); ++index) {
    if (!joined[index]) {
      lone.push_back(index);
    }
  }
  return lone;
}

void write_pattern(const Pattern& pattern, Buffer& out) {
  const std::size_t flags =
      (pattern.joins.empty() ? 0 : kHasJoins) + (pattern.has_tail ? kHasTail : 0);
  out.push(static_cast<std::uint8_t>(pattern.fields.size() + flags));
  for (const PatternField& field : pattern.fields) {
    write_field(field, out);
  }
  write_text(out, pattern.suffix);
  if (!pattern.joins.empty()) {
    out.push(static_cast<std::uint8_t>(pattern.joins.size()));
    for (const Join& join : pattern.joins) {
      write_join(join, out);
    }
  }
}

Pattern read_pattern(ByteReader& payload) {
  const std::size_t first = payload.read<std::uint8_t>();
  const std::size_t count = first % kHasJoins;
  require_sound(count >= 1 && count <= Pattern::kMaxFields,
                "a template has no fields, or too many");
  Pattern pattern;
  pattern.has_tail = (first & kHasTail) != 0;
  pattern.fields.reserve(count);
  while (pattern.fields.size() < count) {
    pattern.fields.push_back(read_field(payload));
  }
  pattern.suffix = payload.text();
  require_sound(pattern.text_size() <= Pattern::kMaxText, "a template has too much text");
  if ((first & kHasJoins) != 0) {
    FieldSet joined;
    for (std::size_t left = payload.read<std::uint8_t>(); left > 0; --left) {
      pattern.joins.push_back(read_join(payload, pattern.fields, joined));
    }
  }
  return pattern;
}

}  // namespace colstash::detail::strings
