#include "serde/encodings/numbers/float_kernels.h"

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "serde/encodings/numbers/tile.h"
#include "serde/encodings/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "serde/encodings/numbers/float_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "serde/encodings/numbers/widening-inl.h"

HWY_BEFORE_NAMESPACE();
namespace colstash::detail::numbers::HWY_NAMESPACE {
namespace {

// The plain loops here are written so that the compiler vectorises them for each target.

template <class Float>
using Bits = std::conditional_t<sizeof(Float) == 8, std::uint64_t, std::uint32_t>;

// Floats from 2 to 4 times this are spaced by one. So adding the shifter to a number of smaller
// magnitude rounds it, and leaves the integer in the low bits.
template <class Float>
constexpr Float kDigitsLimit = Bits<Float>{1} << (std::numeric_limits<Float>::digits - 2);
template <class Float>
constexpr Float kShifter = 3 * kDigitsLimit<Float>;

template <class Float>
HWY_INLINE Bits<Float> mask_if(bool condition) {
  return condition ? ~Bits<Float>{0} : 0;
}

template <class Float>
void to_digits(const void* values, std::size_t count, unsigned exponent, void* HWY_RESTRICT out) {
  const auto power = power_of_ten<Float>(exponent);
  for (std::size_t i = 0; i < count; ++i) {
    const Float scaled = std::bit_cast<Float>(static_cast<const Bits<Float>*>(values)[i]) * power;
    const Bits<Float> digits = std::bit_cast<Bits<Float>>(scaled + kShifter<Float>) -
                               std::bit_cast<Bits<Float>>(kShifter<Float>);
    const Bits<Float> fits = mask_if<Float>(std::abs(scaled) < kDigitsLimit<Float>);
    static_cast<Bits<Float>*>(out)[i] = digits & fits;
  }
}

template <class Float>
HWY_INLINE Float to_float(Bits<Float> digits) {
  return std::bit_cast<Float>(digits + std::bit_cast<Bits<Float>>(kShifter<Float>)) -
         kShifter<Float>;
}

// Where the CPU fuses a multiplication and an addition, multiplying by a reciprocal of two parts is
// several times as quick as dividing doubles, and gives the same bits. The result before rounding
// is off by under 2^-50 of a last place; and a quotient by 10^18 or less lies at least 1 / (2 *
// 5^18) of a last place, which is over 2^-43, from any tie.
template <class Float>
struct Divisor {
  static constexpr bool kMultiplies = HWY_NATIVE_FMA && sizeof(Float) == sizeof(double);

  explicit Divisor(unsigned exponent) : power(power_of_ten<Float>(exponent)) {
    if constexpr (kMultiplies) {
      reciprocal = 1 / power;
      correction = __builtin_fma(-reciprocal, power, 1) / power;
    }
  }

  HWY_INLINE Float divide(Float number) const {
    if constexpr (kMultiplies) {
      return __builtin_fma(number, reciprocal, number * correction);
    } else {
      return number / power;
    }
  }

  Float power;
  Float reciprocal = 0;
  Float correction = 0;  // what the reciprocal lacks
};

// Division is correctly rounded, so it gives the very float that parsing the decimal would.
template <class Float>
void from_digits(const void* values, std::size_t count, unsigned exponent, void* HWY_RESTRICT out) {
  const auto* digits = static_cast<const Bits<Float>*>(values);
  auto* floats = static_cast<Bits<Float>*>(out);
  if (exponent == 0) {
    for (std::size_t i = 0; i < count; ++i) {
      floats[i] = std::bit_cast<Bits<Float>>(to_float<Float>(digits[i]));
    }
    return;
  }
  const Divisor<Float> divisor(exponent);
  HWY_UNROLL(4)
  for (std::size_t i = 0; i < count; ++i) {
    floats[i] = std::bit_cast<Bits<Float>>(divisor.divide(to_float<Float>(digits[i])));
  }
}

#if HWY_NATIVE_FMA && HWY_TARGET != HWY_SCALAR
// to_float() and Divisor::divide(), on vectors. Returns how many it did.
template <class Narrow>
std::size_t from_narrow_vectors(const Narrow* narrow, std::size_t count, Line line,
                                unsigned exponent, std::uint64_t* out) {
  const hn::Rebind<double, WideTag> tag;
  const Line shifted{line.base + std::bit_cast<std::uint64_t>(kShifter<double>), line.factor};
  const auto whole = [=](auto bits) HWY_ATTR {
    return hn::Sub(hn::BitCast(tag, bits), hn::Set(tag, kShifter<double>));
  };
  if (exponent == 0) {
    const auto finish = [=](auto bits) HWY_ATTR { return hn::BitCast(WideTag(), whole(bits)); };
    return widen_to_64(narrow, count, shifted, finish, out);
  }
  const Divisor<double> divisor(exponent);
  const auto reciprocal = hn::Set(tag, divisor.reciprocal);
  const auto correction = hn::Set(tag, divisor.correction);
  const auto finish = [=](auto bits) HWY_ATTR {
    const auto number = whole(bits);
    return hn::BitCast(WideTag(), hn::MulAdd(number, reciprocal, hn::Mul(number, correction)));
  };
  return widen_to_64(narrow, count, shifted, finish, out);
}
#endif

template <class Float>
void from_narrow_digits(const void* narrow, std::size_t narrow_width, std::size_t count, Line line,
                        unsigned exponent, void* out) {
  std::size_t done = 0;
#if HWY_NATIVE_FMA && HWY_TARGET != HWY_SCALAR
  with_lane(narrow_width, [&]<class Narrow>(Narrow) {
    if constexpr (sizeof(Float) == sizeof(double) && sizeof(Narrow) < sizeof(Float)) {
      done = from_narrow_vectors(static_cast<const Narrow*>(narrow), count, line, exponent,
                                 static_cast<std::uint64_t*>(out));
    }
  });
#endif
  Tile digits;
  for_each_tile(count - done, sizeof(Float), [&](std::size_t first, std::size_t some) {
    map_kernels(sizeof(Float))
        .widen(advance(narrow, done + first, narrow_width), narrow_width, some, line,
               digits.data());
    from_digits<Float>(digits.data(), some, exponent, advance(out, done + first, sizeof(Float)));
  });
}

// NaNs and subnormal singles convert differently from one CPU, or one CPU mode, to another. They
// become zero, as do finite values that no single holds.
template <class Float>
void to_single(const void* values, std::size_t count, unsigned /*exponent*/,
               void* HWY_RESTRICT out) {
  using Limits = std::numeric_limits<float>;
  for (std::size_t i = 0; i < count; ++i) {
    const Bits<Float> bits = static_cast<const Bits<Float>*>(values)[i];
    const Float magnitude = std::abs(std::bit_cast<Float>(bits));
    const Bits<Float> portable =
        (mask_if<Float>(magnitude >= Limits::min()) & mask_if<Float>(magnitude <= Limits::max())) |
        mask_if<Float>(magnitude == 0) | mask_if<Float>(magnitude == Limits::infinity());
    const auto kept = std::bit_cast<Float>(bits & portable);
    static_cast<std::uint32_t*>(out)[i] = std::bit_cast<std::uint32_t>(static_cast<float>(kept));
  }
}

template <class Float>
void from_single(const void* values, std::size_t count, unsigned /*exponent*/,
                 void* HWY_RESTRICT out) {
  for (std::size_t i = 0; i < count; ++i) {
    const Float value = std::bit_cast<float>(static_cast<const std::uint32_t*>(values)[i]);
    static_cast<Bits<Float>*>(out)[i] = std::bit_cast<Bits<Float>>(value);
  }
}

template <class Float>
constexpr FloatKernels kKernels{sizeof(Float) == 8 ? 18 : 10, to_digits<Float>, from_digits<Float>,
                                from_narrow_digits<Float>,    to_single<Float>, from_single<Float>};

const FloatKernels* select_float(std::size_t width) {
  return width == sizeof(float) ? &kKernels<float> : &kKernels<double>;
}

}  // namespace
}  // namespace colstash::detail::numbers::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace colstash::detail::numbers {

HWY_EXPORT(select_float);

const FloatKernels& float_kernels(std::size_t width) {
  return *HWY_DYNAMIC_DISPATCH(select_float)(width);
}

}  // namespace colstash::detail::numbers
#endif
