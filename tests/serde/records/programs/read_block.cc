// Reads the block of write_block.cc from standard input, as a later program would: with a class
// renamed, fields moved, dropped and added, and more types, added in another order.
#include <cstdio>
#include <unordered_map>

#include "colstash/records.h"

namespace {

enum class Colour { red, blue };

struct Figure {
  virtual ~Figure() = default;
  virtual std::string text() const = 0;
};

struct Triangle : Figure {
  std::string text() const override { return "triangle"; }
};
COLSTASH_RECORD(Triangle)

struct Square : Figure {
  std::string text() const override { return "square " + std::to_string(side); }

  long long side = 0;
};
COLSTASH_RECORD(Square, side)

struct Disc : Figure {
  std::string text() const override { return "disc " + std::to_string(radius); }

  double radius = 0;
};
COLSTASH_RECORD_AS(Disc, "Circle", radius)

using Fills = std::unordered_map<std::string, char>;
using Style = std::variant<Fills, float, Colour, long long>;

struct Drawing {
  Style style;
  std::optional<std::string> author;
  std::unique_ptr<Figure> shape;
  std::string title;
};
COLSTASH_RECORD(Drawing, style, author, shape, title)

}  // namespace

int main() {
  colstash::add_subclass<Figure, Triangle>();
  colstash::add_subclass<Figure, Square>();
  colstash::add_subclass<Figure, Disc>();
  const auto block = colstash::Block::read(
      [](std::span<std::byte> bytes) { return std::fread(bytes.data(), 1, bytes.size(), stdin); });

  std::string text;
  std::vector<Style> styles;
  for (const Drawing& drawing : block.records<Drawing>()) {
    text += drawing.title + " by " + drawing.author.value_or("nobody") + ": ";
    text += (drawing.shape ? drawing.shape->text() : "nothing") + "\n";
    styles.push_back(drawing.style);
  }
  std::fputs(text.c_str(), stdout);
  const bool same =
      text == "sun by nobody: disc 1.500000\nbox by nobody: square 4\nair by nobody: nothing\n" &&
      styles == std::vector<Style>{Colour::blue, 7LL, Fills{{"fill", '#'}}};
  return same ? 0 : 1;
}
