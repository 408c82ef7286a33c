// Floats stored as something smaller that gives most of them back, and the rest as exceptions.
#pragma once

#include <memory>

#include "serde/encodings/numbers/encoding.h"
#include "serde/encodings/numbers/float_kernels.h"

namespace colstash::detail::numbers {

struct Approximation {
  /// Of the stand-ins. It is no wider than the floats.
  NumberType type;
  FloatMap forward;
  FloatMap backward;
  unsigned exponent = 0;
  /// If not 0, `forward` gives integers of at most this magnitude, and a greater one stands for a
  /// float that is no less.
  std::int64_t ordered_within = 0;
  /// `backward`, for stand-ins that are stored narrowed. May be null.
  WideningFloatMap backward_from_narrow = nullptr;
  /// If not 0, a float is its stand-in over this, as nearly as a double can be.
  double denominator = 0;
};

/// How many of the floats, which must fit a Tile, would be exceptions.
std::size_t count_exceptions(const Numbers& floats, const Approximation& approximation);

double estimate_approximated(const Sample& sample, const Approximation& approximation,
                             const Choice& choice);
/// Returns false if most of the floats are exceptions.
bool write_approximated(const Numbers& floats, const Approximation& approximation,
                        const Choice& choice, Buffer& out);
std::unique_ptr<NumberDecoder> open_approximated(const Encoding& encoding, ByteReader& payload,
                                                 Shape shape, const Approximation& approximation,
                                                 const DecodeOptions& options);

}  // namespace colstash::detail::numbers
