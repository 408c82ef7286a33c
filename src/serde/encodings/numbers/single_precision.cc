// Doubles that were widened from 4-byte floats.
#include "serde/encodings/numbers/approximation.h"

namespace colstash::detail::numbers {
namespace {

bool accepts(NumberType type) {
  return is_floating(type) && type.width == sizeof(double);
}

Approximation singles() {
  const FloatKernels& kernels = float_kernels(sizeof(double));
  return {{NumberType::Kind::floating, sizeof(float)}, kernels.to_single, kernels.from_single};
}

double estimate(const Sample& sample, const Choice& choice, double ceiling) {
  // Whole numbers fit a single too, but other encodings have done better with them by now.
  constexpr double kSeldomUnder = 8;
  return ceiling < sample.bytes_at(kSeldomUnder) ? kUnsuited
                                                 : estimate_approximated(sample, singles(), choice);
}

bool encode(const Input& input, const Choice& choice, Buffer& out) {
  return write_approximated(input, singles(), choice, out);
}

std::unique_ptr<NumberDecoder> open(ByteReader& payload, Shape shape,
                                    const DecodeOptions& options) {
  return open_approximated(kSinglePrecision, payload, shape, singles(), options);
}

}  // namespace

const Encoding kSinglePrecision{
    Id::single_precision, "single_precision", accepts, 0.15, estimate, encode, open};

}  // namespace colstash::detail::numbers
