#include "escape.h"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <cstdint>
#include <cwchar>

namespace block_dump {
namespace {

struct Character {
  std::string_view bytes;
  std::uint32_t code = 0;  // the byte itself, if it is not valid
  bool valid = true;
};

Character take_character(std::string_view& text) {
  constexpr std::array<std::uint32_t, 5> kLeastCode{0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<std::uint8_t>(text.front());
  Character character{.bytes = text.substr(0, 1), .code = lead, .valid = lead < 0x80};
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length >= 2 && length <= 4 && length <= text.size()) {
    std::uint32_t code = lead & (0x7fU >> length);
    bool continued = true;
    for (const char next : text.substr(1, length - 1)) {
      const auto byte = static_cast<std::uint8_t>(next);
      continued = continued && (byte & 0xc0) == 0x80;
      code = (code << 6) | (byte & 0x3fU);
    }
    const bool surrogate = code >= 0xd800 && code <= 0xdfff;
    if (continued && code >= kLeastCode[length] && code <= 0x10ffff && !surrogate) {
      character = {.bytes = text.substr(0, length), .code = code};
    }
  }
  text.remove_prefix(character.bytes.size());
  return character;
}

// C0 and C1 controls, line and paragraph separators, and what changes the direction of text.
bool is_control(std::uint32_t code) {
  return code < 0x20 || (code >= 0x7f && code <= 0x9f) || code == 0x61c || code == 0x200e ||
         code == 0x200f || (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

std::string escaped_control(std::uint32_t code, bool json) {
  switch (code) {
    case '\n':
      return "\\n";
    case '\r':
      return "\\r";
    case '\t':
      return "\\t";
    default:
      return code < 0x80 && !json ? fmt::format("\\x{:02x}", code) : fmt::format("\\u{:04x}", code);
  }
}

void append_for_terminal(std::string& out, const Character& character) {
  if (!character.valid) {
    out += fmt::format("\\x{:02x}", character.code);
  } else if (is_control(character.code)) {
    out += escaped_control(character.code, false);
  } else {
    out += character.bytes;
  }
}

// Spreadsheets skip leading white space before they look.
bool looks_like_formula(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  return text.find_first_of("\t\r") == 0 ||
         (first != std::string_view::npos && text.find_first_of("=+-@") == first);
}

std::size_t width_of(const Character& character) {
  const int width = ::wcwidth(static_cast<wchar_t>(character.code));
  return width < 0 ? 1 : static_cast<std::size_t>(width);
}

}  // namespace

std::string for_terminal(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    append_for_terminal(out, take_character(text));
  }
  return out;
}

std::string for_json(std::string_view text) {
  std::string out = "\"";
  while (!text.empty()) {
    const Character character = take_character(text);
    if (character.valid && is_control(character.code)) {
      out += escaped_control(character.code, true);
      continue;
    }
    if (!character.valid || character.code == '"' || character.code == '\\') {
      out += '\\';
    }
    append_for_terminal(out, character);
  }
  out += '"';
  return out;
}

std::string for_csv(std::string_view text) {
  // Quotes tell empty text from null, and keep a field whole where the separator is ';' or a tab.
  const bool quoted = text.empty() || text.find_first_of(",;\"\t\r\n") != std::string_view::npos;
  const std::string_view quote = quoted ? "\"" : "";
  std::string out(quote);
  if (looks_like_formula(text)) {
    out += '\'';
  }
  while (!text.empty()) {
    const bool kept = text.starts_with('\t') || text.starts_with('\n') || text.starts_with("\r\n");
    const Character character = take_character(text);
    if (kept) {
      out += character.bytes;
    } else if (character.code == '"') {
      out += "\"\"";
    } else {
      append_for_terminal(out, character);
    }
  }
  out += quote;
  return out;
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) {
    width += width_of(take_character(text));
  }
  return width;
}

std::string shortened(std::string_view text, std::size_t width) {
  std::string_view rest = text;
  std::size_t kept = 0;
  for (std::size_t used = 0; !rest.empty();) {
    used += width_of(take_character(rest));
    if (used > width) {
      return std::string(text.substr(0, kept)) + "…";
    }
    if (used < width) {
      kept = text.size() - rest.size();
    }
  }
  return std::string(text);
}

}  // namespace block_dump
