// Stored text stays text: nothing in it may drive a terminal, a parser or a spreadsheet.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace block_dump {

/// One line of valid UTF-8. Control characters, those that reorder text and bytes that are not
/// UTF-8 become \n, \x1b, \u202e and the like.
std::string for_terminal(std::string_view text);
/// A quoted JSON string, with the same characters escaped. JSON cannot hold a byte that is not
/// UTF-8, so that becomes the four characters \xNN.
std::string for_json(std::string_view text);
/// A CSV field, quoted if need be. Tabs and line breaks stay; the rest is as for a terminal. Text
/// that a spreadsheet would take for a formula gets an apostrophe in front.
std::string for_csv(std::string_view text);

/// The columns that valid UTF-8 takes on a terminal.
std::size_t display_width(std::string_view text);
/// Valid UTF-8, cut with an ellipsis if it is wider than `width`.
std::string shortened(std::string_view text, std::size_t width);

}  // namespace block_dump
