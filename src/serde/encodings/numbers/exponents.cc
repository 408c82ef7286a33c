// Floats of full precision. Their top bits, which hold the sign and the exponent, take few values
// and are encoded. The rest are noise, and are stored as they are.
#include <algorithm>
#include <type_traits>

#include "serde/encodings/numbers/decoder.h"
#include "serde/encodings/numbers/derived.h"

namespace colstash::detail::numbers {
namespace {

constexpr EncodingSet kForTops = set_of(Id::bins, Id::runs, Id::delta);

// The top of a float is rotated to put its sign last, so that the two signs share their bins.
template <class Lane>
struct Parts {
  using Top = std::conditional_t<sizeof(Lane) == 2, std::uint8_t, std::uint16_t>;
  static constexpr std::size_t kRestBytes = sizeof(Lane) - sizeof(Top);

  static Top top_of(Lane lane) { return std::rotl(static_cast<Top>(lane >> (8 * kRestBytes)), 1); }
  static Lane join(Top top, const std::byte* rest) {
    using Rest = std::conditional_t<kRestBytes == sizeof(Top), Top, Lane>;
    const auto sign_first = static_cast<Top>(top >> 1 | top << (8 * sizeof(Top) - 1));
    return static_cast<Lane>(std::common_type_t<Lane, unsigned>{sign_first} << (8 * kRestBytes) |
                             (load<Rest>(rest) & lane_mask(kRestBytes)));
  }
};

NumberType top_type(NumberType type) {
  return unsigned_type(type.width == 2 ? 1 : 2);
}

std::size_t rest_bytes(NumberType type) {
  return type.width - top_type(type).width;
}

template <class Visit>
void with_float_lane(NumberType type, Visit&& visit) {
  with_lane(type.width, [&]<class Lane>(Lane lane) {
    if constexpr (sizeof(Lane) > 1) {
      visit(lane);
    }
  });
}

class ExponentsDecoder final : public TiledDecoder {
 public:
  ExponentsDecoder(ByteReader& payload, Shape shape, const DecodeOptions& options)
      : TiledDecoder(shape),
        tops_(open_derived(payload, {top_type(shape.type), shape.count}, options)),
        rests_(payload.take(shape.count * rest_bytes(shape.type)).data()) {}

  void read(std::size_t begin, std::size_t count, void* out) override {
    Tile tops;
    for_each_tile(count, top_type(type()).width, [&](std::size_t first, std::size_t some) {
      tops_->read(begin + first, some, tops.data());
      join(tops.data(), some, advance(out, first, width()),
           [start = begin + first](std::size_t i) { return start + i; });
    });
  }

  void gather(Positions positions, void* out) override {
    Tile tops;
    for_each_tile(positions.size(), width(), [&](std::size_t first, std::size_t some) {
      tops_->gather(positions.subspan(first, some), tops.data());
      join(tops.data(), some, advance(out, first, width()),
           [&](std::size_t i) { return positions[first + i]; });
    });
  }

  std::string describe() const override { return described(kExponents, tops_->describe()); }

 private:
  template <class Position>
  void join(const void* tops, std::size_t count, void* out, Position position) const {
    with_float_lane(type(), [=, rests = rests_]<class Lane>(Lane) {
      using Top = typename Parts<Lane>::Top;
#pragma GCC unroll 4
      for (std::size_t i = 0; i < count; ++i) {
        static_cast<Lane*>(out)[i] = Parts<Lane>::join(
            static_cast<const Top*>(tops)[i], advance(rests, position(i), Parts<Lane>::kRestBytes));
      }
    });
  }

  std::unique_ptr<NumberDecoder> tops_;
  const std::byte* rests_;
};

OwnedLanes tops_of(const Numbers& floats, Reservation* scratch) {
  OwnedLanes tops(top_type(floats.type), floats.count, scratch);
  with_float_lane(floats.type, [&]<class Lane>(Lane) {
    const auto* lanes = static_cast<const Lane*>(floats.values);
    std::transform(lanes, lanes + floats.count, tops.buffer.data<typename Parts<Lane>::Top>(),
                   [](Lane lane) { return Parts<Lane>::top_of(lane); });
  });
  return tops;
}

double estimate(const Sample& sample, const Choice& choice, double ceiling) {
  const auto rests = static_cast<double>(sample.population * rest_bytes(sample.type));
  if (rests >= ceiling) {
    return kUnsuited;
  }
  return rests + estimate_derived({tops_of(sample, choice.scratch).view()},
                                  static_cast<double>(sample.population),
                                  choice.child(0, kForTops));
}

bool encode(const Input& input, const Choice& choice, Buffer& out) {
  write_derived(tops_of(input, choice.scratch), choice.child(0, kForTops), out);
  std::byte* rests = out.extend(input.count * rest_bytes(input.type));
  with_float_lane(input.type, [&]<class Lane>(Lane) {
    // Each top is overwritten by the next value, and the last falls in the buffer's padding.
    for (const Lane lane : std::span(static_cast<const Lane*>(input.values), input.count)) {
      store(rests, lane);
      rests += Parts<Lane>::kRestBytes;
    }
  });
  return true;
}

}  // namespace

const Encoding kExponents{
    Id::exponents, "exponents", is_floating, 0.6, estimate, encode, open_as<ExponentsDecoder>};

}  // namespace colstash::detail::numbers
