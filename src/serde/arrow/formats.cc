#include "serde/arrow/formats.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <optional>
#include <vector>

#include "colstash/error.h"
#include "colstash/limits.h"

namespace colstash::detail {
namespace {

/// What follows the fixed start of a format.
enum class Suffix { none, unit, unit_and_zone, size, decimal, type_codes };

struct Format {
  Type type;
  std::string_view prefix;
  Suffix suffix = Suffix::none;
};

constexpr auto kFormats = std::to_array<Format>({
    {Type::null, "n"},
    {Type::boolean, "b"},
    {Type::int8, "c"},
    {Type::int16, "s"},
    {Type::int32, "i"},
    {Type::int64, "l"},
    {Type::uint8, "C"},
    {Type::uint16, "S"},
    {Type::uint32, "I"},
    {Type::uint64, "L"},
    {Type::float16, "e"},
    {Type::float32, "f"},
    {Type::float64, "g"},
    {Type::decimal32, "d:", Suffix::decimal},
    {Type::decimal64, "d:", Suffix::decimal},
    {Type::decimal128, "d:", Suffix::decimal},
    {Type::decimal256, "d:", Suffix::decimal},
    {Type::date32, "tdD"},
    {Type::date64, "tdm"},
    {Type::time32, "tt", Suffix::unit},
    {Type::time64, "tt", Suffix::unit},
    {Type::timestamp, "ts", Suffix::unit_and_zone},
    {Type::duration, "tD", Suffix::unit},
    {Type::interval_months, "tiM"},
    {Type::interval_day_time, "tiD"},
    {Type::interval_month_day_nano, "tin"},
    {Type::string, "u"},
    {Type::large_string, "U"},
    {Type::string_view, "vu"},
    {Type::binary, "z"},
    {Type::large_binary, "Z"},
    {Type::binary_view, "vz"},
    {Type::fixed_binary, "w:", Suffix::size},
    {Type::list, "+l"},
    {Type::large_list, "+L"},
    {Type::list_view, "+vl"},
    {Type::large_list_view, "+vL"},
    {Type::fixed_list, "+w:", Suffix::size},
    {Type::map, "+m"},
    {Type::record, "+s"},
    {Type::dense_union, "+ud:", Suffix::type_codes},
    {Type::sparse_union, "+us:", Suffix::type_codes},
});

/// Indexed by TimeUnit.
constexpr std::string_view kUnitLetters = "smun";
/// The width of a decimal whose format names none.
constexpr std::int32_t kDefaultDecimalBits = 128;

std::int32_t bits_of(const Field& field) {
  return static_cast<std::int32_t>(value_width(field) * 8);
}

/// Reads integers that are separated by commas.
std::optional<std::vector<std::int32_t>> parse_numbers(std::string_view text) {
  std::vector<std::int32_t> numbers;
  while (!text.empty()) {
    if (!numbers.empty()) {
      if (!text.starts_with(',')) {
        return std::nullopt;
      }
      text.remove_prefix(1);
    }
    const auto [end, error] =
        std::from_chars(text.data(), text.data() + text.size(), numbers.emplace_back());
    if (error != std::errc{}) {
      return std::nullopt;
    }
    text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  }
  return numbers;
}

bool parse_unit(std::string_view text, Field& field) {
  const std::size_t unit = text.size() == 1 ? kUnitLetters.find(text[0]) : std::string_view::npos;
  if (unit == std::string_view::npos) {
    return false;
  }
  field.unit = static_cast<TimeUnit>(unit);
  const bool coarse = field.unit <= TimeUnit::millisecond;
  return field.type != (coarse ? Type::time64 : Type::time32);
}

bool parse_unit_and_zone(std::string_view text, Field& field) {
  if (text.find(':') != 1) {
    return false;
  }
  field.time_zone = text.substr(2);
  return parse_unit(text.substr(0, 1), field);
}

bool parse_size(std::string_view text, Field& field) {
  const auto numbers = parse_numbers(text);
  if (!numbers || numbers->size() != 1) {
    return false;
  }
  field.size = numbers->front();
  return field.size >= 0;
}

bool parse_decimal(std::string_view text, Field& field) {
  const auto numbers = parse_numbers(text);
  if (!numbers || numbers->size() < 2 || numbers->size() > 3) {
    return false;
  }
  field.precision = (*numbers)[0];
  field.scale = (*numbers)[1];
  return bits_of(field) == (numbers->size() == 3 ? numbers->back() : kDefaultDecimalBits);
}

bool parse_type_codes(std::string_view text, Field& field) {
  const auto numbers = parse_numbers(text);
  if (!numbers) {
    return false;
  }
  for (const std::int32_t code : *numbers) {
    if (static_cast<std::size_t>(code) >= limits::kAlternatives) {
      return false;
    }
    field.type_codes.push_back(static_cast<std::int8_t>(code));
  }
  return true;
}

bool parse_suffix(Suffix suffix, std::string_view text, Field& field) {
  switch (suffix) {
    case Suffix::none:
      return text.empty();
    case Suffix::unit:
      return parse_unit(text, field);
    case Suffix::unit_and_zone:
      return parse_unit_and_zone(text, field);
    case Suffix::size:
      return parse_size(text, field);
    case Suffix::decimal:
      return parse_decimal(text, field);
    case Suffix::type_codes:
      return parse_type_codes(text, field);
  }
  return false;
}

std::string type_codes_text(const Field& field) {
  std::string text;
  for (std::size_t index = 0; index < field.children.size(); ++index) {
    text += index == 0 ? "" : ",";
    text += field.type_codes.empty() ? message(index) : message(field.type_codes[index]);
  }
  return text;
}

std::string suffix_text(Suffix suffix, const Field& field) {
  const std::string_view unit = kUnitLetters.substr(static_cast<std::size_t>(field.unit), 1);
  switch (suffix) {
    case Suffix::none:
      break;
    case Suffix::unit:
      return std::string(unit);
    case Suffix::unit_and_zone:
      return message(unit, ":", field.time_zone);
    case Suffix::size:
      return message(field.size);
    case Suffix::decimal:
      return bits_of(field) == kDefaultDecimalBits
                 ? message(field.precision, ",", field.scale)
                 : message(field.precision, ",", field.scale, ",", bits_of(field));
    case Suffix::type_codes:
      return type_codes_text(field);
  }
  return {};
}

}  // namespace

std::string arrow_format(const Field& field) {
  const Type type = field.type == Type::dictionary ? field.index_type : field.type;
  const auto* format = std::ranges::find(kFormats, type, &Format::type);
  if (format == kFormats.end()) {
    fail(ErrorCode::invalid_argument, "field '", field.name, "' has a type that Arrow lacks");
  }
  return message(format->prefix, suffix_text(format->suffix, field));
}

bool parse_arrow_format(std::string_view format, Field& field) {
  for (const Format& known : kFormats) {
    if (format.starts_with(known.prefix)) {
      field.type = known.type;
      if (parse_suffix(known.suffix, format.substr(known.prefix.size()), field)) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace colstash::detail
