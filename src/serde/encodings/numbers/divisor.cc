// Integers that are all a multiple of some number apart, such as whole seconds in microseconds.
#include "serde/encodings/numbers/derived.h"

namespace colstash::detail::numbers {
namespace {

bool has_divisor(const Input& input) {
  return common_divisor(input, input.extent()) > 1;
}

// These divide their own inner streams, so they would gain nothing here.
constexpr EncodingSet kDivideAnyway = kRunEncodings | set_of(Id::dictionary, Id::sparse, Id::delta);

double estimate(const Sample& sample, const Choice& choice, double /*ceiling*/) {
  return has_divisor(sample) ? estimate_derived(sample, static_cast<double>(sample.population),
                                                choice.child(0, choice.allowed & ~kDivideAnyway))
                             : kUnsuited;
}

// Every derived stream is divided by its common divisor, so there is nothing more to do.
bool encode(const Input& input, const Choice& choice, Buffer& out) {
  return write_divided(input, choice.child(0, choice.allowed), out);
}

}  // namespace

const Encoding kDivisor{Id::divisor, "divisor", is_integer_lane, 0.1,
                        estimate,    encode,    open_derived};

}  // namespace colstash::detail::numbers
