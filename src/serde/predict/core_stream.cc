#include "serde/predict/core_stream.h"

#include <bit>

#include "serde/encodings/strings/encoding.h"
#include "serde/schema/types.h"

namespace colstash::detail::predict {
namespace {

using namespace numbers;

constexpr NumberType kStringCode = unsigned_type(sizeof(std::uint16_t));
constexpr std::size_t kMostPlaces = 18;

// Walks down the payloads, as docs/encodings.md gives them.
class Descent {
 public:
  Descent(Bytes whole, Shape shape) : core_{.whole = whole, .bytes = whole, .shape = shape} {}

  void enter_string_codes() {
    ByteReader payload(core_.stream().payload);
    payload.varint();
    enter(payload, kStringCode);
  }

  std::optional<CoreStream> finish(Reach reach) {
    while (core_.depth < core_.enclosing.size() && step(reach)) {
    }
    return fits_lane(core_.shape.type) ? std::optional(core_) : std::nullopt;
  }

 private:
  bool step(Reach reach) {
    const Stream stream = core_.stream();
    const NumberType type = core_.shape.type;
    ByteReader payload(stream.payload);
    if (const Id id{stream.encoding}; id == Id::divisor && is_integer_lane(type)) {
      enter_derived(payload, type);
    } else if (id == Id::alp && is_floating(type)) {
      core_.places = read_count(payload, kMostPlaces);
      enter_derived(payload, signed_type(type.width));
    } else if (id == Id::words && !fits_lane(type) && payload.varint() == 1) {
      enter_derived(payload, signed_type(sizeof(std::int64_t)));
    } else if (id == Id::dictionary && fits_lane(type) && reach == Reach::codes) {
      const std::uint64_t entries = payload.varint();
      read_derivation(payload, type);
      read_stream(payload);
      enter(payload, entries <= 256 ? kUint8 : unsigned_type(sizeof(std::uint16_t)));
    } else {
      return false;
    }
    return true;
  }

  struct Derivation {
    NumberType type;
    std::uint64_t base = 0;
    std::uint64_t factor = 1;
  };

  static Derivation read_derivation(ByteReader& payload, NumberType type) {
    const std::size_t width = read_count(payload, type.width);
    if (width == kUnchanged) {
      return {type};
    }
    const std::uint64_t base = read_lane(payload, type.width);
    const std::uint64_t factor = payload.varint();
    require_sound(std::has_single_bit(width) && factor != 0,
                  "a stream of numbers has an impossible scale");
    const bool is_signed = type.kind == NumberType::Kind::signed_integer;
    return {unsigned_type(width), is_signed ? sign_extend(base, type.width) : base, factor};
  }

  void enter_derived(ByteReader& payload, NumberType type) {
    const Derivation derivation = read_derivation(payload, type);
    core_.base += derivation.base * core_.factor;
    core_.factor *= derivation.factor;
    enter(payload, derivation.type);
  }

  void enter(ByteReader& payload, NumberType type) {
    core_.enclosing[core_.depth++] =
        static_cast<std::size_t>(core_.bytes.data() - core_.whole.data());
    payload.align();
    const Bytes rest = payload.rest();
    read_stream(payload);
    core_.bytes = rest.first(rest.size() - payload.rest().size());
    core_.shape.type = type;
  }

  CoreStream core_;
};

}  // namespace

Stream CoreStream::stream() const {
  ByteReader reader(bytes);
  return read_stream(reader);
}

std::unique_ptr<NumberDecoder> CoreStream::open(DecodeOptions options) const {
  options.depth = kMaxCascade;
  ByteReader reader(bytes);
  return open_numbers(reader, shape.type, shape.count, options);
}

OwnedLanes CoreStream::decode(Reservation* scratch) const {
  OwnedLanes lanes(shape.type, shape.count, scratch);
  open({.scratch = scratch})->read(0, shape.count, lanes.data());
  return lanes;
}

void CoreStream::write_replaced(Bytes replacement, Buffer& out) const {
  const auto before = static_cast<std::size_t>(bytes.data() - whole.data());
  const Bytes after = whole.subspan(before + bytes.size());
  const std::size_t start = out.size();
  out.reserve(start + before + replacement.size() + after.size());
  out.append(whole.data(), before);
  out.append(replacement.data(), replacement.size());
  out.append(after.data(), after.size());
  for (std::size_t level = 0; level < depth; ++level) {
    std::byte* header = out.data() + start + enclosing[level];
    const std::uint64_t growth = replacement.size() - bytes.size();  // it wraps
    store(header, load<std::uint64_t>(header) + (growth << 8));
  }
}

std::optional<CoreStream> find_core(Bytes numbers, Shape shape, Reach reach) {
  return Descent(numbers, shape).finish(reach);
}

std::optional<CoreStream> find_core(const Node& node, Side side, Reach reach) {
  const Bytes whole = side == Side::nulls ? node.null_mask : node.values;
  if (whole.empty()) {
    return std::nullopt;
  }
  if (side == Side::nulls) {
    return find_core(whole, {kUint8, node.rows}, reach);
  }
  const Layout layout = layout_of(node.field->type);
  if (layout != Layout::bytes) {
    const NumberType type = layout == Layout::list ? kUint32 : number_type(*node.field);
    return find_core(whole, {type, node.valid_rows()}, reach);
  }
  if (reach != Reach::codes ||
      strings::Id{load<EncodingId>(whole.data())} != strings::Id::dictionary) {
    return std::nullopt;
  }
  Descent descent(whole, {kStringCode, node.valid_rows()});
  descent.enter_string_codes();
  return descent.finish(reach);
}

}  // namespace colstash::detail::predict
