// A predicted stream fetches the same positions from several decoders, a tile at a time.
#pragma once

#include "serde/encodings/numbers/decoder.h"

namespace colstash::detail::predict {

/// A range of positions, or a borrowed list of them.
class Stretch {
 public:
  Stretch(std::size_t begin, std::size_t count) : begin_(begin), count_(count) {}
  explicit Stretch(Positions list) : list_(list.data()), count_(list.size()) {}

  std::size_t size() const { return count_; }
  Stretch part(std::size_t skipped, std::size_t count) const {
    return list_ == nullptr ? Stretch(begin_ + skipped, count)
                            : Stretch(Positions(list_ + skipped, count));
  }
  void fetch(NumberDecoder& decoder, void* out) const {
    if (list_ == nullptr) {
      decoder.read(begin_, count_, out);
    } else {
      decoder.gather({list_, count_}, out);
    }
  }

 private:
  const std::uint32_t* list_ = nullptr;
  std::size_t begin_ = 0;
  std::size_t count_;
};

/// Reads and gathers in the same way.
class StretchDecoder : public numbers::TiledDecoder {
 public:
  /// It works with lanes of up to `widest` bytes, beside its own.
  StretchDecoder(numbers::Shape shape, std::size_t widest)
      : TiledDecoder(shape), widest_(std::max(widest, width())) {}

  void read(std::size_t begin, std::size_t count, void* out) final { fetch({begin, count}, out); }
  void gather(Positions positions, void* out) final { fetch(Stretch(positions), out); }

 private:
  /// The stretch is not empty, and fits a tile.
  virtual void decode(const Stretch& stretch, void* out) = 0;

  void fetch(const Stretch& all, void* out) {
    numbers::for_each_tile(all.size(), widest_, [&](std::size_t first, std::size_t count) {
      decode(all.part(first, count), numbers::advance(out, first, width()));
    });
  }

  std::size_t widest_;
};

}  // namespace colstash::detail::predict
