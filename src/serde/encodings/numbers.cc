#include "serde/encodings/numbers.h"

#include <algorithm>
#include <array>

#include "memory/float_state.h"
#include "serde/encodings/numbers/chooser.h"
#include "serde/encodings/numbers/substitute.h"

namespace colstash::detail {
namespace {

using namespace numbers;

constexpr std::array kEncodings{
    &kPlain, &kConstant, &kSequence,        &kBitPacked,  &kWords,     &kPatched,
    &kBins,  &kTuples,   &kDivisor,         &kChanges,    &kRuns,      &kSparse,
    &kAlp,   &kDelta,    &kSinglePrecision, &kDictionary, &kExponents, &kRepeats};

// Floats of full precision shrink by less than this.
constexpr double kLeastSavingOverLending = 0.25;

bool is_numeric(EncodingId id) {
  return id < std::numeric_limits<EncodingSet>::digits;
}

Precedent* precedent_in(EncodingHistory& history) {
  if (!history.state || !history.winner || !is_numeric(*history.winner)) {
    history.state = std::make_shared<Precedent>();
    history.winner = static_cast<EncodingId>(Id::plain);
  }
  return static_cast<Precedent*>(history.state.get());
}

}  // namespace

std::span<const Encoding* const> numbers::all_encodings() {
  return kEncodings;
}

KeyRange encode_numbers(const Numbers& numbers, const EncodeOptions& options, Buffer& out) {
  const KeyRange keys = key_range(numbers);
  Input input{numbers};
  Choice choice{.scratch = options.scratch, .depth = options.depth, .used = options.used};
  if (is_floating(numbers.type)) {
    choice.least_saving = options.prefer_lending ? kLeastSavingOverLending : choice.least_saving;
  } else if (fits_lane(numbers.type) ||
             (keys.low.fits<std::int64_t>() && keys.high.fits<std::int64_t>())) {
    const std::uint64_t mask = lane_mask(std::min<std::size_t>(numbers.type.width, 8));
    input.known_extent = {keys.low.words[0] & mask, keys.high.words[0] & mask};
  }
  if (options.history != nullptr && numbers.count >= Sample::kWindow) {
    choice.precedent = precedent_in(*options.history);
  }

  const std::size_t start = out.size();
  try {
    const Id winner = with_standard_floats([&] { return write_best(input, choice, out); });
    if (choice.precedent != nullptr) {
      options.history->winner = static_cast<EncodingId>(winner);
    }
  } catch (...) {
    if (out.size() > start) {
      out.resize(start);
    }
    throw;
  }
  return keys;
}

std::unique_ptr<NumberDecoder> open_numbers(ByteReader& reader, NumberType type, std::size_t count,
                                            const DecodeOptions& options) {
  const Stream stream = read_stream(reader);
  if (stream.payload.data() == options.substitute_for) {
    return options.substitute->take({type, count});
  }
  const auto* found =
      std::ranges::find(kEncodings, static_cast<Id>(stream.encoding), &Encoding::id);
  require_sound(found != kEncodings.end(), "a stream of numbers has an unknown encoding");
  const Encoding& encoding = **found;
  require_sound(encoding.accepts(type), "a stream of numbers has an encoding for another type");
  require_sound(options.depth > 0 || encoding.id == Id::plain, "encodings are nested too deeply");

  DecodeOptions inner = options;
  --inner.depth;
  ByteReader payload(stream.payload);
  auto decoder = encoding.open(payload, {type, count}, inner);
  require_sound(payload.rest().empty(), "a stream of numbers has bytes left over");
  return decoder;
}

}  // namespace colstash::detail
