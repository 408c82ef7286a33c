// Aligned columns of text, for a terminal.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "output.h"

namespace block_dump {

enum class Align : std::uint8_t { left, right };

struct Heading {
  std::string text;
  Align align = Align::left;
  std::size_t most_width = 200;  ///< Wider cells are cut.
};

/// Holds back a page of rows to find the widths, so it can be of any length. Headings and cells
/// must already be safe for a terminal.
class Table {
 public:
  Table(Output& output, std::vector<Heading> headings);

  void add(std::vector<std::string> row);
  /// Prints the rows held back.
  void flush();

 private:
  Output& output_;
  std::vector<Heading> headings_;
  std::vector<std::size_t> widths_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace block_dump
