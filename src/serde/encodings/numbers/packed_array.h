// Lanes stored in a fixed number of bits above a base.
#pragma once

#include <cstddef>

#include "serde/encodings/numbers/decoder.h"
#include "serde/encodings/numbers/pack_kernels.h"

namespace colstash::detail::numbers {

constexpr std::size_t packed_size(std::size_t count, unsigned bits) {
  return (count * bits + 7) / 8;
}

constexpr std::size_t frames_in(std::size_t count) {
  return (count + kFrame - 1) / kFrame;
}

/// Lane `index` of a frame of `count`, without unpacking the others.
template <class Lane>
Lane pick_lane(const std::byte* packed, std::size_t count, Packing packing, std::size_t index) {
  constexpr std::size_t kLaneBits = 8 * sizeof(Lane);
  constexpr std::size_t kColumns = kFrame / kLaneBits;
  std::uint64_t offset = 0;
  if (packing.bits != 0 && count == kFrame) {
    const auto word_with = [&](std::size_t bit) -> std::uint64_t {
      return load<Lane>(packed + (bit / kLaneBits * kColumns + index % kColumns) * sizeof(Lane));
    };
    const std::size_t first = index / kColumns * packing.bits;
    offset = word_with(first) >> (first % kLaneBits) | word_with(first + packing.bits - 1)
                                                           << ((0 - first) % kLaneBits);
  } else if (packing.bits != 0) {
    const std::size_t first = index * packing.bits;
    offset = static_cast<std::uint64_t>(load<__uint128_t>(packed + first / 8) >> (first % 8));
  }
  return static_cast<Lane>(packing.base + (offset & low_bits(packing.bits)));
}

/// Whether the positions lie so far apart that picking each is quicker than unpacking frames.
inline bool are_scattered(Positions positions) {
  constexpr std::size_t kLeastGap = 96;
  return lie_apart(positions, kLeastGap);
}

/// Packs frames of lanes of one width. A frame of fewer than kFrame lanes is not interleaved: its
/// bits simply follow one another, so that short streams waste nothing.
class FramePacker {
 public:
  explicit FramePacker(std::size_t width) : width_(width), kernels_(pack_kernels(width)) {}

  /// Appends packed_size() bytes to `out`, whose size must be a multiple of the width.
  void pack(const void* values, std::size_t count, Packing packing, Buffer& out) const;
  /// After a short frame, it may overwrite Buffer::kPadding bytes more.
  void unpack(const std::byte* packed, std::size_t count, Packing packing, void* out) const;

 private:
  std::size_t width_;
  const PackKernels& kernels_;
};

/// Appends a base, a number of bits, and the frames.
void write_packed(const Input& input, Buffer& out);

/// Borrows what write_packed() wrote.
class PackedArray {
 public:
  PackedArray(ByteReader& reader, std::size_t width, std::size_t count);

  /// Both may overwrite what follows their values, as FramePacker::unpack() does.
  void unpack_frame(std::size_t frame, void* out) const;
  void unpack_all(void* out) const;
  void pick(Positions positions, void* out) const;
  /// The sum of the lanes, each less the base.
  LaneSum sum_above_base() const;
  std::uint64_t base() const { return packing_.base; }

 private:
  std::size_t width_;
  std::size_t count_;
  FramePacker packer_;
  Packing packing_{};
  const std::byte* frames_ = nullptr;
};

/// For encodings that decode a whole frame at a time.
class FramedDecoder : public TiledDecoder {
 public:
  using TiledDecoder::TiledDecoder;

  void read(std::size_t begin, std::size_t count, void* out) final;

 private:
  /// `out` has room for kFrame lanes, even if the frame is a short last one.
  virtual void read_frame(std::size_t frame, void* out) const = 0;
};

}  // namespace colstash::detail::numbers
