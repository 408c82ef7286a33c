// What an encoding of numbers provides, and the table of them all.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "serde/encodings/cost.h"
#include "serde/encodings/numbers/lanes.h"

namespace colstash::detail::numbers {

/// Permanent: blocks store them.
enum class Id : EncodingId {
  plain = 0,
  constant = 1,
  sequence = 2,
  bit_packed = 3,
  patched = 4,
  divisor = 5,
  delta = 6,
  runs = 7,
  sparse = 8,
  dictionary = 9,
  alp = 10,
  single_precision = 11,
  words = 12,
  repeats = 13,
  /// Not in the table, since it is never chosen or opened by itself: see running_totals.h.
  restarts = 14,
  bins = 15,
  tuples = 16,
  exponents = 17,
  changes = 18,
  /// These are not in the table either, since they need other columns: see serde/predict.
  mapped = 32,
  formula = 33,
};

inline constexpr std::string_view kMappedName = "mapped";
inline constexpr std::string_view kFormulaName = "formula";

/// One bit for each Id.
using EncodingSet = std::uint64_t;

template <class... Ids>
constexpr EncodingSet set_of(Ids... ids) {
  return ((EncodingSet{1} << static_cast<unsigned>(ids)) | ...);
}

/// The encodings that end a cascade, for values that are not spread evenly.
inline constexpr EncodingSet kPackings = set_of(Id::patched, Id::bins, Id::tuples);

/// Those that store each run of equal values once.
inline constexpr EncodingSet kRunEncodings = set_of(Id::runs, Id::changes);

/// What a stream's owner knows about it.
struct Shape {
  NumberType type;
  std::size_t count;
};

struct Input : Numbers {
  /// Of the lanes, if an earlier step had to find it. Wider integers have one only if they all fit
  /// a signed lane.
  std::optional<Extent> known_extent{};

  Extent extent() const;
};

/// Stands for a longer stream: a few stretches of it, end to end.
struct Sample : Input {
  /// Values in a stretch.
  static constexpr std::size_t kWindow = 256;

  /// How many values the stream has.
  std::size_t population = 0;
  /// The stream itself. Null if it is only what an encoding would derive.
  const Numbers* whole = nullptr;

  /// Scales an amount found in the sample to the stream.
  double extrapolate(double amount) const {
    return amount * static_cast<double>(population) / static_cast<double>(count);
  }
  /// What `bits` for each value of the stream come to, in bytes.
  double bytes_at(double bits) const { return bits * static_cast<double>(population) / 8; }
};

struct Precedent;

/// The terms on which one stream's encoding is chosen.
struct Choice {
  Reservation* scratch = nullptr;
  int depth = kMaxCascade;
  /// Beyond plain, constant, sequence and bit_packed, which are always allowed.
  EncodingSet allowed = ~EncodingSet{0};
  /// The share of its plain size that a stream must save to be encoded at all.
  double least_saving = 0.02;
  /// May be null.
  Precedent* precedent = nullptr;
  /// As in EncodeOptions.
  UsedEncodings* used = nullptr;

  /// The terms for the stream that an encoding writes as its `slot`th, from 0 to 3.
  Choice child(std::size_t slot, EncodingSet allowed_to_child) const;
};

/// The cost of an encoding that does not suit. Costs are in bytes: those stored, and what the time
/// is worth, as in cost.h.
inline constexpr double kUnsuited = std::numeric_limits<double>::infinity();

struct Encoding {
  Id id;
  std::string_view name;
  bool (*accepts)(NumberType type);
  /// What this step takes for each value, beyond its inner streams and beyond bit_packed, in the
  /// nanoseconds of Estimate.
  double toll;
  /// The payload's cost, without the toll. It may give up on seeing that it cannot beat `ceiling`,
  /// the best cost so far. Null if the encoding is not chosen by cost.
  double (*estimate)(const Sample& sample, const Choice& choice, double ceiling);
  /// Appends the payload, or returns false if it cannot hold these values.
  bool (*encode)(const Input& input, const Choice& choice, Buffer& out);
  /// Reads all of the payload. `options` are those for the streams inside it.
  std::unique_ptr<NumberDecoder> (*open)(ByteReader& payload, Shape shape,
                                         const DecodeOptions& options);
};

/// An Encoding::open for a decoder whose constructor reads the payload.
template <class Decoder>
std::unique_ptr<NumberDecoder> open_as(ByteReader& payload, Shape shape,
                                       const DecodeOptions& options) {
  return std::make_unique<Decoder>(payload, shape, options);
}

extern const Encoding kPlain;
extern const Encoding kConstant;
extern const Encoding kSequence;
extern const Encoding kBitPacked;
extern const Encoding kPatched;
extern const Encoding kDivisor;
extern const Encoding kDelta;
extern const Encoding kRuns;
extern const Encoding kSparse;
extern const Encoding kDictionary;
extern const Encoding kAlp;
extern const Encoding kSinglePrecision;
extern const Encoding kWords;
extern const Encoding kRepeats;
extern const Encoding kBins;
extern const Encoding kTuples;
extern const Encoding kExponents;
extern const Encoding kChanges;

/// Every encoding, in the order of their estimates: each may use the best so far to give up early.
std::span<const Encoding* const> all_encodings();

}  // namespace colstash::detail::numbers
