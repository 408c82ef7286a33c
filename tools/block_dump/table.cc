#include "table.h"

#include <algorithm>
#include <utility>

#include "escape.h"

namespace block_dump {

Table::Table(Output& output, std::vector<Heading> headings)
    : output_(output), headings_(std::move(headings)), widths_(headings_.size()) {
  std::vector<std::string> row;
  row.reserve(headings_.size());
  for (const Heading& heading : headings_) {
    row.push_back(heading.text);
  }
  add(std::move(row));
}

void Table::add(std::vector<std::string> row) {
  constexpr std::size_t kMostCells = 100'000;
  for (std::size_t column = 0; column < row.size(); ++column) {
    // Swapped, since assignment could keep the memory of a huge cell.
    shortened(row[column], headings_[column].most_width).swap(row[column]);
    widths_[column] = std::max(widths_[column], display_width(row[column]));
  }
  rows_.push_back(std::move(row));
  if (rows_.size() * std::max<std::size_t>(headings_.size(), 1) >= kMostCells) {
    flush();
  }
}

void Table::flush() {
  for (const std::vector<std::string>& row : std::exchange(rows_, {})) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string gap(widths_[column] - display_width(row[column]), ' ');
      line += "  ";
      line += headings_[column].align == Align::left ? row[column] + gap : gap + row[column];
    }
    line.erase(line.find_last_not_of(' ') + 1);
    output_.print(line + "\n");
  }
}

}  // namespace block_dump
