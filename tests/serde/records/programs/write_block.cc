// Writes a block to standard output, for read_block.cc, which shares none of these declarations.
#include <cstdio>
#include <map>

#include "colstash/records.h"

namespace before {

enum class Colour { red, blue };

struct Shape {
  virtual ~Shape() = default;
};

struct Circle : Shape {
  double radius = 1.5;
};
COLSTASH_RECORD(Circle, radius)

struct Square : Shape {
  long side = 4;
};
COLSTASH_RECORD(Square, side)

struct Drawing {
  std::string title;
  std::int32_t revision = 0;
  std::shared_ptr<Shape> shape;
  std::variant<long, Colour, std::map<std::string, char>> style;
};
COLSTASH_RECORD(Drawing, title, revision, shape, style)

}  // namespace before

int main() {
  using namespace before;
  colstash::add_subclass<Shape, Circle>();
  colstash::add_subclass<Shape, Square>();
  colstash::BlockWriter writer(colstash::schema_of<Drawing>());
  const bool taken =
      writer.append(Drawing{"sun", 1, std::make_shared<Circle>(), Colour::blue}) &&
      writer.append(Drawing{"box", 2, std::make_shared<Square>(), 7L}) &&
      writer.append(Drawing{"air", 3, nullptr, std::map<std::string, char>{{"fill", '#'}}});
  writer.finish().value().write(
      [](std::span<const std::byte> bytes) { std::fwrite(bytes.data(), 1, bytes.size(), stdout); });
  return taken ? 0 : 1;
}
