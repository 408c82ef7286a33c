// A predicted stream fetches the same positions from several decoders, a tile at a time.
#pragma once

#include "serde/encodings/numbers/decoder.h"
#include "serde/encodings/rows.h"

namespace colstash::detail::predict {

/// Reads and gathers in the same way.
class StretchDecoder : public numbers::TiledDecoder {
 public:
  /// It works with lanes of up to `widest` bytes, beside its own.
  StretchDecoder(numbers::Shape shape, std::size_t widest)
      : TiledDecoder(shape), widest_(std::max(widest, width())) {}

  void read(std::size_t begin, std::size_t count, void* out) final { fetch({begin, count}, out); }
  void gather(Positions positions, void* out) final { fetch(Rows(positions), out); }

 private:
  /// There is at least one row, and at most a tile of them.
  virtual void decode(const Rows& rows, void* out) = 0;

  void fetch(const Rows& all, void* out) {
    numbers::for_each_tile(all.size(), widest_, [&](std::size_t first, std::size_t count) {
      decode(all.part(first, count), numbers::advance(out, first, width()));
    });
  }

  std::size_t widest_;
};

}  // namespace colstash::detail::predict
