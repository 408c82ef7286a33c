#include "serde/encodings/numbers/packed_array.h"

#include <cstring>

#include "serde/encodings/numbers/bin_kernels.h"
#include "serde/encodings/numbers/map_kernels.h"
#include "serde/encodings/numbers/reduce_kernels.h"

namespace colstash::detail::numbers {
namespace {

// Wide enough for 64 bits that start anywhere in a byte.
using BitWindow = __uint128_t;

template <class Lane>
void pack_short(const void* values, std::size_t count, Packing packing, std::byte* packed) {
  const std::uint64_t mask = low_bits(packing.bits);
  BitWindow pending = 0;
  unsigned used = 0;
  for (std::size_t i = 0; i < count; ++i) {
    pending |= BitWindow{(load<Lane>(advance(values, i, sizeof(Lane))) - packing.base) & mask}
               << used;
    used += packing.bits;
    if (used >= 64) {
      store(packed, static_cast<std::uint64_t>(pending));
      packed += sizeof(std::uint64_t);
      pending >>= 64;
      used -= 64;
    }
  }
  store(packed, static_cast<std::uint64_t>(pending));  // the excess falls in the buffer's padding
}

}  // namespace

void FramePacker::pack(const void* values, std::size_t count, Packing packing, Buffer& out) const {
  if (packing.bits == 0) {
    return;
  }
  std::byte* packed = out.extend(packed_size(count, packing.bits));
  if (count == kFrame) {
    kernels_.pack(values, packing, packed);
  } else {
    with_lane(width_, [&]<class Lane>(Lane) { pack_short<Lane>(values, count, packing, packed); });
  }
}

void FramePacker::unpack(const std::byte* packed, std::size_t count, Packing packing,
                         void* out) const {
  if (packing.bits == 0) {
    map_kernels(width_).fill({packing.base, 0}, count, out);
  } else if (count == kFrame) {
    kernels_.unpack(packed, packing, out);
  } else {
    bin_kernels(width_).unpack(reinterpret_cast<const std::uint8_t*>(packed), count, packing, out);
  }
}

void write_packed(const Input& input, Buffer& out) {
  const std::size_t width = input.type.width;
  const Extent extent = input.extent();
  const Packing packing{extent.low, bits_for(spread(extent, width))};
  write_lane(out, packing.base, width);
  write_varint(out, packing.bits);
  if (input.count >= kFrame) {
    pad(out);
  }
  out.reserve(out.size() + packed_size(input.count, packing.bits) + kFormatAlignment);
  const FramePacker packer(width);
  for (std::size_t first = 0; first < input.count; first += kFrame) {
    packer.pack(advance(input.values, first, width), std::min(kFrame, input.count - first), packing,
                out);
  }
}

PackedArray::PackedArray(ByteReader& reader, std::size_t width, std::size_t count)
    : width_(width), count_(count), packer_(width) {
  packing_.base = read_lane(reader, width);
  packing_.bits = static_cast<unsigned>(read_count(reader, 8 * width));
  if (count >= kFrame) {
    reader.align();
  }
  frames_ = reader.take(packed_size(count, packing_.bits)).data();
}

void PackedArray::unpack_frame(std::size_t frame, void* out) const {
  const std::size_t first = frame * kFrame;
  packer_.unpack(frames_ + packed_size(first, packing_.bits), std::min(kFrame, count_ - first),
                 packing_, out);
}

void PackedArray::unpack_all(void* out) const {
  for (std::size_t frame = 0; frame < frames_in(count_); ++frame) {
    unpack_frame(frame, advance(out, frame * kFrame, width_));
  }
}

void PackedArray::pick(Positions positions, void* out) const {
  with_lane(width_, [&]<class Lane>(Lane) {
    for (std::size_t i = 0; i < positions.size(); ++i) {
      const std::size_t position = positions[i];
      const std::size_t first = position - position % kFrame;
      store(advance(out, i, sizeof(Lane)),
            pick_lane<Lane>(frames_ + packed_size(first, packing_.bits),
                            std::min(kFrame, count_ - first), packing_, position % kFrame));
    }
  });
}

LaneSum PackedArray::sum_above_base() const {
  if (packing_.bits == 0) {
    return 0;
  }
  const std::size_t rest = count_ % kFrame;
  Tile tile;
  packer_.unpack(frames_ + packed_size(count_ - rest, packing_.bits), rest, {0, packing_.bits},
                 tile.data());
  return pack_kernels(width_).sum(frames_, packing_.bits, count_ / kFrame) +
         reduce_kernels(width_).sum(tile.data(), rest, 0);
}

void FramedDecoder::read(std::size_t begin, std::size_t count, void* out) {
  for (std::size_t done = 0; done < count;) {
    const std::size_t frame = (begin + done) / kFrame;
    const std::size_t skipped = (begin + done) % kFrame;
    const std::size_t some = std::min(kFrame - skipped, count - done);
    if (some == kFrame) {
      read_frame(frame, advance(out, done, width()));
    } else {
      Tile tile;
      read_frame(frame, tile.data());
      std::memcpy(advance(out, done, width()), advance(tile.data(), skipped, width()),
                  some * width());
    }
    done += some;
  }
}

}  // namespace colstash::detail::numbers
