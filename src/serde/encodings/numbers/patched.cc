// Frame of reference with a base and bits for each frame. Outliers keep their upper bits apart.
#include <algorithm>

#include "serde/encodings/numbers/find_kernels.h"
#include "serde/encodings/numbers/map_kernels.h"
#include "serde/encodings/numbers/packed_array.h"
#include "serde/encodings/numbers/reduce_kernels.h"

namespace colstash::detail::numbers {
namespace {

Numbers frame_of(const Numbers& numbers, std::size_t frame) {
  return {numbers.type, advance(numbers.values, frame * kFrame, numbers.type.width),
          std::min(kFrame, numbers.count - frame * kFrame)};
}

class PatchedDecoder final : public FramedDecoder {
 public:
  PatchedDecoder(ByteReader& payload, Shape shape, const DecodeOptions& options)
      : FramedDecoder(shape),
        packer_(shape.type.width),
        frames_(options.scratch),
        uppers_(options.scratch) {
    const std::size_t patches = read_directory(payload);
    positions_ = payload.take(patches).data();
    uppers_.resize(patches * width());
    for (std::size_t first = 0; first < patches; first += kFrame) {
      PackedArray(payload, width(), std::min(kFrame, patches - first))
          .unpack_all(advance(uppers_.data(), first, width()));
    }
  }

  void gather(Positions positions, void* out) override {
    if (!are_scattered(positions)) {
      return FramedDecoder::gather(positions, out);
    }
    with_lane(width(), [&]<class Lane>(Lane) {
      for (std::size_t i = 0; i < positions.size(); ++i) {
        store(advance(out, i, sizeof(Lane)), pick<Lane>(positions[i]));
      }
    });
  }

  void match(const NumberPredicate& predicate, std::uint8_t* out) override {
    const Matcher matcher(type(), predicate);
    match_zones(matcher, kFrame, [&](std::size_t frame) { return judge(matcher, frame); }, out);
  }

  std::string describe() const override { return std::string(kPatched.name); }

 private:
  struct Frame {
    const std::byte* packed;
    std::uint64_t base;
    std::uint32_t first_patch;
    std::uint8_t patches;
    std::uint8_t bits;
  };

  std::size_t values_in(std::size_t frame) const {
    return std::min(kFrame, size() - frame * kFrame);
  }

  // Returns the number of patches.
  std::size_t read_directory(ByteReader& payload) {
    const std::size_t count = frames_in(size());
    Buffer columns(frames_.reservation());
    std::byte* bases = columns.renew(count * (width() + 2));
    auto* bits = reinterpret_cast<std::uint8_t*>(advance(bases, count, width()));
    std::uint8_t* patches = bits + count;
    // In ascending order, since each may overwrite the start of the next.
    PackedArray(payload, width(), count).unpack_all(bases);
    PackedArray(payload, 1, count).unpack_all(bits);
    PackedArray(payload, 1, count).unpack_all(patches);
    payload.align();

    auto* frames = frames_.renew<Frame>(count);
    std::uint32_t total = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t most_bits = 8 * width() - (patches[i] != 0 ? 1 : 0);
      require_sound(bits[i] <= most_bits, "a frame of numbers has too many bits");
      const Bytes packed = payload.take(packed_size(values_in(i), bits[i]));
      frames[i] = {packed.data(), lane_at(bases, i, width()), total, patches[i], bits[i]};
      total += patches[i];
    }
    return total;
  }

  // A frame's base and bits bound its values, and a patch moves those bounds for one of them.
  std::optional<bool> judge(const Matcher& matcher, std::size_t index) const {
    constexpr std::size_t kMostPatches = 8;  // testing more is no quicker than decoding
    const Frame frame = frames_.data<Frame>()[index];
    if (frame.patches > kMostPatches) {
      return std::nullopt;
    }
    const std::optional<bool> verdict = matcher.judge({frame.base, low_bits(frame.bits)});
    for (std::size_t i = frame.first_patch; verdict && i < frame.first_patch + frame.patches; ++i) {
      const bool may_add_up = i != frame.first_patch && positions_[i] <= positions_[i - 1];
      const std::uint64_t upper = lane_at(uppers_.data(), i, width()) << frame.bits;
      if (may_add_up || matcher.judge({frame.base + upper, low_bits(frame.bits)}) != verdict) {
        return std::nullopt;
      }
    }
    return verdict;
  }

  template <class Lane>
  Lane pick(std::size_t position) const {
    const Frame frame = frames_.data<Frame>()[position / kFrame];
    std::uint64_t lane = pick_lane<Lane>(frame.packed, values_in(position / kFrame),
                                         {frame.base, frame.bits}, position % kFrame);
    for (std::size_t i = frame.first_patch; i < frame.first_patch + frame.patches; ++i) {
      if (static_cast<std::size_t>(positions_[i]) == position % kFrame) {
        lane += std::uint64_t{uppers_.data<Lane>()[i]} << frame.bits;
      }
    }
    return static_cast<Lane>(lane);
  }

  // Positions need no check: a byte cannot point outside the room for a frame.
  void read_frame(std::size_t index, void* out) const override {
    const Frame frame = frames_.data<Frame>()[index];
    packer_.unpack(frame.packed, values_in(index), {frame.base, frame.bits}, out);
    with_lane(width(), [&]<class Lane>(Lane) {
      const std::byte* positions = positions_ + frame.first_patch;
      const Lane* uppers = uppers_.data<Lane>() + frame.first_patch;
      for (std::size_t i = 0; i < frame.patches; ++i) {
        std::byte* place = advance(out, static_cast<std::size_t>(positions[i]), sizeof(Lane));
        const std::uint64_t upper = std::uint64_t{uppers[i]} << frame.bits;
        store(place, static_cast<Lane>(load<Lane>(place) + upper));
      }
    });
  }

  FramePacker packer_;
  Buffer frames_;
  Buffer uppers_;
  const std::byte* positions_ = nullptr;
};

struct FramePlan {
  Packing packing;
  // No more values than this, which is at most a quarter of the frame, miss the packing.
  std::size_t patches;
  // In bits, of the packed values and the patches.
  std::size_t cost;
};

// Beyond its upper bits, a patch costs its position and its time.
constexpr double kNanosecondsPerPatch = 2;
constexpr auto kPatchBits = static_cast<std::size_t>(8 + 8 * bytes_worth(kNanosecondsPerPatch));

std::uint64_t median(std::uint64_t first, std::uint64_t second, std::uint64_t third) {
  return std::clamp(third, std::min(first, second), std::max(first, second));
}

// Tukey's ninther: a value that is seldom an outlier.
template <class Lane>
std::uint64_t typical(const void* offsets, std::size_t count) {
  const auto at = [&](std::size_t i) -> std::uint64_t {
    return load<Lane>(advance(offsets, (2 * i + 1) * count / 18, sizeof(Lane)));
  };
  return median(median(at(0), at(3), at(6)), median(at(1), at(4), at(7)),
                median(at(2), at(5), at(8)));
}

// Chooses the base and bits of a frame. Halves a window around a typical value, and shrinks it to
// what it then holds, until too many values fall outside.
FramePlan plan_frame(const Numbers& frame) {
  const Extent extent = extent_of(frame);
  const std::uint64_t range = spread(extent, frame.type.width);
  const unsigned all_bits = bits_for(range);
  FramePlan best{{extent.low, all_bits}, 0, all_bits * frame.count};
  if (range == 0) {
    return best;
  }

  Tile offsets;
  const std::size_t width = width_for(range);
  map_kernels(frame.type.width)
      .narrow(frame.values, frame.count, {extent.low, 1}, width, offsets.data());
  const std::uint64_t centre = with_lane(
      width, [&]<class Lane>(Lane) { return typical<Lane>(offsets.data(), frame.count); });

  const ReduceKernels& kernels = reduce_kernels(width);
  for (Extent window{0, range}; window.low != window.high;) {
    const std::uint64_t span = low_bits(bits_for(window.high - window.low) - 1);
    const std::uint64_t start =
        std::clamp(centre - std::min(centre, span / 2), window.low, window.high - span);
    const Inliers inliers = kernels.inliers(offsets.data(), frame.count, {start, span});
    const std::size_t patches = frame.count - inliers.count;
    if (patches > frame.count / 4) {
      break;
    }
    window = inliers.extent;
    const unsigned bits = bits_for(window.high - window.low);
    const std::size_t cost = bits * frame.count + patches * (kPatchBits + all_bits - bits);
    if (cost < best.cost) {
      best = {{extent.low + window.low, bits}, patches, cost};
    }
  }
  return best;
}

double estimate(const Sample& sample, const Choice& /*choice*/, double /*ceiling*/) {
  constexpr double kTypicalHeaders = 20;
  constexpr std::size_t kBitsAndPatchCount = 8;
  const std::size_t base_bits = bits_for(spread(sample.extent(), sample.type.width));
  std::size_t bits = 0;
  for (std::size_t frame = 0; frame < frames_in(sample.count); ++frame) {
    bits += plan_frame(frame_of(sample, frame)).cost;
  }
  const std::size_t directory = frames_in(sample.population) * (base_bits + kBitsAndPatchCount);
  return kTypicalHeaders +
         (sample.extrapolate(static_cast<double>(bits)) + static_cast<double>(directory)) / 8;
}

template <class Field>
void write_column(std::span<const FramePlan> plans, NumberType type, Field field, Buffer& column,
                  Buffer& out) {
  column.resize(plans.size() * type.width);
  for (std::size_t i = 0; i < plans.size(); ++i) {
    set_lane(column.data(), i, type.width, field(plans[i]));
  }
  write_packed({{type, column.data(), plans.size()}}, out);
}

// Appends the positions of a frame's patches to `out`, and their upper bits to `uppers`.
std::size_t collect_patches(const Numbers& frame, Packing packing, Buffer& out, Buffer& uppers) {
  std::array<std::uint32_t, kFrame> found;
  const std::size_t count = find_kernels(frame.type.width)
                                .outside(frame.values, frame.count,
                                         {packing.base, low_bits(packing.bits)}, 0, found.data());
  auto* positions = out.extend<std::uint8_t>(count);
  with_lane(frame.type.width, [&]<class Lane>(Lane) {
    Lane* upper = uppers.extend<Lane>(count);
    for (std::size_t i = 0; i < count; ++i) {
      const auto lane = load<Lane>(advance(frame.values, found[i], sizeof(Lane)));
      const auto offset = static_cast<std::make_signed_t<Lane>>(lane - packing.base);
      positions[i] = static_cast<std::uint8_t>(found[i]);
      upper[i] = static_cast<Lane>(offset >> packing.bits);
    }
  });
  return count;
}

bool encode(const Input& input, const Choice& choice, Buffer& out) {
  const std::size_t width = input.type.width;
  Buffer storage(choice.scratch);
  const std::span plans(storage.renew<FramePlan>(frames_in(input.count)), frames_in(input.count));
  Buffer positions(choice.scratch);
  Buffer uppers(choice.scratch);
  for (std::size_t frame = 0; frame < plans.size(); ++frame) {
    FramePlan& plan = plans[frame];
    plan = plan_frame(frame_of(input, frame));
    if (plan.patches != 0) {
      plan.patches = collect_patches(frame_of(input, frame), plan.packing, positions, uppers);
    }
  }

  Buffer lanes(choice.scratch);
  write_column(plans, input.type, [](auto& plan) { return plan.packing.base; }, lanes, out);
  write_column(plans, kUint8, [](auto& plan) { return plan.packing.bits; }, lanes, out);
  write_column(plans, kUint8, [](auto& plan) { return plan.patches; }, lanes, out);
  pad(out);

  const FramePacker packer(width);
  for (std::size_t frame = 0; frame < plans.size(); ++frame) {
    const Numbers values = frame_of(input, frame);
    packer.pack(values.values, values.count, plans[frame].packing, out);
  }

  const std::size_t patches = positions.size();
  out.append(positions.data(), patches);
  // Packed a frame at a time, so that one far outlier widens few others.
  for (std::size_t frame = 0; frame < frames_in(patches); ++frame) {
    write_packed({frame_of({signed_type(width), uppers.data(), patches}, frame)}, out);
  }
  return true;
}

}  // namespace

const Encoding kPatched{
    Id::patched, "patched", fits_lane, 0.15, estimate, encode, open_as<PatchedDecoder>};

}  // namespace colstash::detail::numbers
