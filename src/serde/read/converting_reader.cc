// Reads numbers, times and dictionary indices as a wider type, and refuses to change a value.
#include <cstring>
#include <limits>
#include <utility>

#include "memory/float_state.h"
#include "serde/column/column_filling.h"
#include "serde/column/keys.h"
#include "serde/encodings/numbers/lanes.h"
#include "serde/read/node_reader.h"
#include "serde/schema/types.h"

namespace colstash::detail {
namespace {

// Calls `function` with a zero of the C++ type of integers of up to 8 bytes.
template <class Function>
bool with_integer(NumberType type, Function function) {
  const bool is_signed = type.kind == NumberType::Kind::signed_integer;
  return numbers::with_lane(type.width, [&]<class Lane>(Lane zero) {
    return is_signed ? function(std::make_signed_t<Lane>{}) : function(zero);
  });
}

// `convert(value, out)` returns whether the value fits. Null rows hold anything, and become 0.
template <class From, class To, class Convert>
bool convert_values(const Column& from, std::byte* to, Convert convert) {
  const auto* values = reinterpret_cast<const From*>(from.data());
  auto* out = reinterpret_cast<To*>(to);
  const Validity validity = from.validity();
  bool fits = true;
  for (std::size_t row = 0; row < from.size(); ++row) {
    fits &= convert(validity.empty() || validity[row] != 0 ? values[row] : From{}, out[row]);
  }
  return fits;
}

// How many of the wanted type's units make one of the stored type's.
std::uint64_t unit_ratio(const Field& stored, const Field& wanted) {
  if (stored.type == Type::date32 && wanted.type == Type::date64) {
    return 1000 * kSecondsInDay;
  }
  return nanoseconds_in(stored.unit) / nanoseconds_in(wanted.unit);
}

bool to_integers(const Column& from, const Field& wanted, std::byte* to) {
  const std::uint64_t ratio = unit_ratio(from.field(), wanted);
  return with_integer(number_type(from.field()), [&]<class From>(From /*type*/) {
    return with_integer(number_type(wanted), [&]<class To>(To /*type*/) {
      return convert_values<From, To>(from, to, [ratio](From value, To& out) {
        return !__builtin_mul_overflow(value, ratio, &out);
      });
    });
  });
}

template <class To>
bool to_floats(const Column& from, std::byte* to) {
  if (from.field().type == Type::float16) {
    return convert_values<std::uint16_t, To>(from, to, [&](std::uint16_t bits, To& out) {
      const double magnitude = scalar_of(bits & 0x7FFF, from.field()).as_double();
      out = static_cast<To>((bits & 0x8000) != 0 ? -magnitude : magnitude);
      return true;
    });
  }
  if (from.field().type == Type::float32) {
    return convert_values<float, To>(from, to, [](float value, To& out) {
      out = value;
      return true;
    });
  }
  return with_integer(number_type(from.field()), [&]<class From>(From /*type*/) {
    return convert_values<From, To>(from, to, [](From value, To& out) {
      constexpr std::int64_t kExact = std::int64_t{1} << std::numeric_limits<To>::digits;
      const bool fits = std::cmp_less_equal(value, kExact) && std::cmp_less_equal(-kExact, value);
      out = static_cast<To>(fits ? value : From{});
      return fits;
    });
  });
}

// Returns false if the result does not fit 256 bits.
bool shift_digits(Int256& value, std::int64_t digits) {
  for (; digits > 0 && value != 0; --digits) {
    if (!value.checked_multiply(10)) {
      return false;
    }
  }
  return true;
}

bool to_decimals(const Column& from, const Field& wanted, std::byte* to) {
  const NumberType stored = number_type(from.field());
  const bool is_signed = stored.kind == NumberType::Kind::signed_integer;
  const std::size_t width = value_width(wanted);
  Int256 limit = 1;
  if (!shift_digits(limit, wanted.precision) || limit > Int256::highest(width, true)) {
    limit = Int256::highest(width, true);
  }
  for (std::size_t row = 0; row < from.size(); ++row) {
    Int256 value;
    if (!from.is_null(row)) {
      value = Int256::load(from.data() + row * stored.width, stored.width, is_signed);
    }
    if (!shift_digits(value, std::int64_t{wanted.scale} - from.field().scale) || value >= limit ||
        value <= -limit) {
      return false;
    }
    std::memcpy(to + row * width, value.words.data(), width);
  }
  return true;
}

bool convert(const Column& from, const Field& wanted, std::byte* to) {
  if (meaning_of(wanted.type) == Meaning::decimal) {
    return to_decimals(from, wanted, to);
  }
  if (meaning_of(wanted.type) == Meaning::floating) {
    return with_standard_floats([&] {
      return wanted.type == Type::float32 ? to_floats<float>(from, to)
                                          : to_floats<double>(from, to);
    });
  }
  return to_integers(from, wanted, to);
}

// A dictionary's entries are widened by their own plan, so only its indices are left.
Field decoded_field(const ReadPlan& plan) {
  Field field = *plan.stored;
  field.children = plan.wanted->children;
  return field;
}

class ConvertingReader final : public ColumnReader {
 public:
  ConvertingReader(const ReadPlan& plan, const Node& node, SegmentReader& segment)
      : segment_(segment),
        field_(decoded_field(plan)),
        reader_(field_.type == Type::dictionary ? open_dictionary(plan, node, segment)
                                                : open_fixed(plan, node, segment)),
        decoded_(make_column(field_, segment.scratch())) {}

  void read(const Rows& rows, Column& out) override {
    if (field_.type == Type::dictionary) {
      reader_->read(rows, decoded_);  // its entries go to the consumer
    } else {
      segment_.read_into_scratch(*reader_, rows, decoded_);
    }
    const Field& wanted = out.field();
    ColumnBuffers& buffers = buffers_of(out);
    buffers.lent = nullptr;
    if (!convert(decoded_, wanted, buffers.values.renew(rows.size() * value_width(wanted)))) {
      fail(ErrorCode::type_mismatch, "field '", field_.name, "' holds ", brief_type_text(field_),
           " that cannot become ", brief_type_text(wanted), ": a value would change");
    }
    buffers.validity.clear();
    buffers.validity.append(decoded_.validity().data(), decoded_.validity().size());
    set_dictionary(out, decoded_.dictionary());
    set_size(out, rows.size());
  }

 private:
  SegmentReader& segment_;
  Field field_;
  std::unique_ptr<ColumnReader> reader_;
  Column decoded_;
};

}  // namespace

std::unique_ptr<ColumnReader> open_converting(const ReadPlan& plan, const Node& node,
                                              SegmentReader& segment) {
  if (std::unique_ptr<ColumnReader> direct = open_as_decimal64(plan, node, segment)) {
    return direct;
  }
  return std::make_unique<ConvertingReader>(plan, node, segment);
}

}  // namespace colstash::detail
