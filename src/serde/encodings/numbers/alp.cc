// Floats that were once decimals, as their digits and one power of ten. After ALP (SIGMOD 2024).
#include <array>

#include "serde/encodings/numbers/approximation.h"
#include "serde/encodings/numbers/sampling.h"

namespace colstash::detail::numbers {
namespace {

bool accepts(NumberType type) {
  return is_floating(type) && type.width >= sizeof(float);
}

Approximation decimals(NumberType type, unsigned exponent) {
  const FloatKernels& kernels = float_kernels(type.width);
  const int precision = type.width == sizeof(float) ? std::numeric_limits<float>::digits
                                                    : std::numeric_limits<double>::digits;
  // Singles are summed as doubles, so their own rounding counts unless they are whole.
  const bool sums_digits = type.width == sizeof(double) || exponent == 0;
  return {signed_type(type.width),
          kernels.to_digits,
          kernels.from_digits,
          exponent,
          std::int64_t{1} << (precision - 2),
          kernels.from_narrow_digits,
          sums_digits ? power_of_ten<double>(exponent) : 0};
}

// One more decimal place costs every value its bits, and saves those of some exceptions. An
// exception that only needs more places is stored as a decimal too, in about half its bits.
Approximation best_decimals(const Numbers& floats) {
  constexpr std::size_t kPolled = 128;
  constexpr double kBitsPerPlace = 3.32;
  // Well short of the half that a stream may have, since the poll is rough.
  constexpr double kMostExceptions = 0.35;
  const double exception_bits = 8.0 * floats.type.width;
  Tile storage;
  const Numbers polled = spread_out(floats, kPolled, storage);
  unsigned best = 0;
  double least_bits = kUnsuited;
  std::array<double, std::numeric_limits<double>::digits> shares{};
  for (unsigned exponent = 0; exponent <= float_kernels(floats.type.width).max_exponent &&
                              exponent * kBitsPerPlace < least_bits;
       ++exponent) {
    const std::size_t exceptions = count_exceptions(polled, decimals(floats.type, exponent));
    const double share = static_cast<double>(exceptions) / static_cast<double>(polled.count);
    shares.at(exponent) = share;
    const double bits = exponent * kBitsPerPlace + share * exception_bits;
    if (2 * exceptions <= polled.count && bits < least_bits) {
      best = exponent;
      least_bits = bits;
    }
  }
  const double never_decimal = shares[best];
  for (unsigned exponent = best; exponent-- > 0 && shares[exponent] <= kMostExceptions;) {
    const double bits =
        exponent * kBitsPerPlace + (shares[exponent] + never_decimal) / 2 * exception_bits;
    if (bits < least_bits) {
      best = exponent;
      least_bits = bits;
    }
  }
  return decimals(floats.type, best);
}

double estimate(const Sample& sample, const Choice& choice, double /*ceiling*/) {
  return estimate_approximated(sample, best_decimals(sample), choice);
}

bool encode(const Input& input, const Choice& choice, Buffer& out) {
  const Approximation approximation = best_decimals(input);
  write_varint(out, approximation.exponent);
  return write_approximated(input, approximation, choice, out);
}

std::unique_ptr<NumberDecoder> open(ByteReader& payload, Shape shape,
                                    const DecodeOptions& options) {
  const auto exponent =
      static_cast<unsigned>(read_count(payload, float_kernels(shape.type.width).max_exponent));
  return open_approximated(kAlp, payload, shape, decimals(shape.type, exponent), options);
}

}  // namespace

const Encoding kAlp{Id::alp, "alp", accepts, 0.15, estimate, encode, open};

}  // namespace colstash::detail::numbers
