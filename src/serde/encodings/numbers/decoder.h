// What decoders of numbers share.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include "serde/encodings/numbers/encoding.h"
#include "serde/encodings/numbers/tile.h"

namespace colstash::detail::numbers {

/// Decodes a whole stream and calls `visit(values, first)` for each tile of it.
template <class Visit>
void scan_tiles(NumberDecoder& decoder, Shape shape, Visit&& visit) {
  Tile tile;
  for_each_tile(shape.count, shape.type.width, [&](std::size_t first, std::size_t count) {
    decoder.read(first, count, tile.data());
    visit(Numbers{shape.type, tile.data(), count}, first);
  });
}

/// Whether a read looks like the first of a pass over the whole stream.
inline bool begins_a_scan(std::size_t begin, std::size_t count, Shape shape) {
  return begin == 0 && count >= std::min(shape.count, Tile::capacity(sizeof(std::uint64_t)));
}

/// Such as "delta(patched)".
inline std::string described(const Encoding& encoding, const std::string& inner) {
  return message(encoding.name, "(", inner, ")");
}

/// Does everything else through read(), a tile at a time. Encodings override what they do faster.
class TiledDecoder : public NumberDecoder {
 public:
  explicit TiledDecoder(Shape shape) : shape_(shape) {}

  /// Only for values that fit a lane.
  void gather(Positions positions, void* out) override;
  void match(const NumberPredicate& predicate, std::uint8_t* out) override;
  void add_to(NumberSum& sum) override;

 protected:
  Shape shape() const { return shape_; }
  NumberType type() const { return shape_.type; }
  std::size_t width() const { return shape_.type.width; }
  std::size_t size() const { return shape_.count; }

 private:
  Shape shape_;
};

/// For encodings that make each value from the one at the same position of an inner stream, whose
/// lanes are no wider.
class MappedDecoder : public TiledDecoder {
 public:
  MappedDecoder(Shape shape, std::unique_ptr<NumberDecoder> inner)
      : TiledDecoder(shape), inner_(std::move(inner)) {}

  void read(std::size_t begin, std::size_t count, void* out) override;
  void gather(Positions positions, void* out) override;

 protected:
  NumberDecoder& inner() const { return *inner_; }

 private:
  virtual void map(const void* inner_values, std::size_t count, void* out) const = 0;

  std::unique_ptr<NumberDecoder> inner_;
};

/// Serves values that are already decoded, and borrows them.
class PlainDecoder : public NumberDecoder {
 public:
  explicit PlainDecoder(const Numbers& values) : values_(values) {}

  void read(std::size_t begin, std::size_t count, void* out) override;
  void gather(Positions positions, void* out) override;
  const void* lend() const override { return values_.values; }
  void match(const NumberPredicate& predicate, std::uint8_t* out) override;
  void add_to(NumberSum& sum) override;
  std::string describe() const override;

 private:
  Numbers values_;
};

}  // namespace colstash::detail::numbers
