#include "serde/encodings/strings/translate_kernels.h"

#include "serde/encodings/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "serde/encodings/strings/translate_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace colstash::detail::strings::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_SCALAR
void translate_kernel(const ByteTable& table, const char* bytes, std::size_t count, char* out) {
  for (std::size_t i = 0; i < count; ++i) {
    out[i] = static_cast<char>(table.to[static_cast<std::uint8_t>(bytes[i])]);
  }
}
#else
namespace hn = hwy::HWY_NAMESPACE;

// The low half of a byte is looked up in each row of the table, and its high half picks the row.
template <std::size_t kRows>
void translate_rows(const ByteTable& table, const char* bytes, std::size_t count, char* out) {
  const hn::CappedTag<std::uint8_t, 64> tag;
  const ByteTable own = table;  // Which `out` cannot overlap.
  for (std::size_t i = 0; i < count; i += hn::Lanes(tag)) {
    const auto both = hn::LoadU(tag, reinterpret_cast<const std::uint8_t*>(bytes + i));
    const auto low = hn::And(both, hn::Set(tag, 15));
    const auto high = hn::ShiftRight<4>(both);
    auto found = hn::Zero(tag);
    HWY_UNROLL(16)
    for (std::size_t row = 0; row < kRows; ++row) {
      found =
          hn::IfThenElse(hn::Eq(high, hn::Set(tag, static_cast<std::uint8_t>(row))),
                         hn::TableLookupBytes(hn::LoadDup128(tag, &own.to[16 * row]), low), found);
    }
    hn::StoreU(found, tag, reinterpret_cast<std::uint8_t*>(out + i));
  }
}

void translate_kernel(const ByteTable& table, const char* bytes, std::size_t count, char* out) {
  if (table.size <= 64) {
    translate_rows<4>(table, bytes, count, out);
  } else if (table.size <= 128) {
    translate_rows<8>(table, bytes, count, out);
  } else {
    translate_rows<16>(table, bytes, count, out);
  }
}
#endif

}  // namespace
}  // namespace colstash::detail::strings::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace colstash::detail::strings {

HWY_EXPORT(translate_kernel);

void translate_bytes(const ByteTable& table, const char* bytes, std::size_t count, char* out) {
  HWY_DYNAMIC_DISPATCH(translate_kernel)(table, bytes, count, out);
}

}  // namespace colstash::detail::strings
#endif
