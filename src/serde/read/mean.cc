#include "serde/read/mean.h"

#include <charconv>
#include <string>
#include <utility>

#include "colstash/error.h"
#include "memory/float_state.h"
#include "serde/column/keys.h"

namespace colstash::detail {
namespace {

// So many that a quotient which is cut off after them has the same nearest double.
constexpr std::int64_t kFractionDigits = 400;

// Long division of a whole number in decimal digits, which may have a sign.
void divide(std::string& digits, std::uint64_t divisor) {
  __uint128_t rest = 0;
  for (char& digit : digits) {
    if (digit != '-') {
      rest = rest * 10 + static_cast<unsigned>(digit - '0');
      digit = static_cast<char>('0' + static_cast<int>(rest / divisor));
      rest %= divisor;
    }
  }
}

}  // namespace

double mean_of(const Scalar& sum, std::uint64_t count) {
  std::optional<Decimal> exact = exact_number(sum);
  if (!exact) {
    return with_standard_floats([&] { return sum.as_double() / static_cast<double>(count); });
  }
  const std::int64_t scale = std::exchange(exact->scale, 0);
  std::string text = exact->to_string() + std::string(kFractionDigits, '0');
  divide(text, count);
  text += message("e", -scale - kFractionDigits);
  double mean = 0;
  const auto parsed = with_standard_floats(
      [&] { return std::from_chars(text.data(), text.data() + text.size(), mean); });
  if (parsed.ec != std::errc()) {
    fail(ErrorCode::overflow, "a mean of decimals of scale ", scale, " does not fit a double");
  }
  return mean;
}

}  // namespace colstash::detail
