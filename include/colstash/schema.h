// The types of stored data. They are Arrow's, plus a name for records.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "colstash/export.h"

namespace colstash {

/// The numbers are permanent: blocks store them.
enum class Type : std::uint8_t {
  null = 0,
  boolean = 1,
  int8 = 2,
  int16 = 3,
  int32 = 4,
  int64 = 5,
  uint8 = 6,
  uint16 = 7,
  uint32 = 8,
  uint64 = 9,
  float16 = 10,
  float32 = 11,
  float64 = 12,
  decimal32 = 13,
  decimal64 = 14,
  decimal128 = 15,
  decimal256 = 16,
  date32 = 17,
  date64 = 18,
  time32 = 19,
  time64 = 20,
  timestamp = 21,
  duration = 22,
  interval_months = 23,
  interval_day_time = 24,
  interval_month_day_nano = 25,
  string = 26,
  large_string = 27,
  string_view = 28,
  binary = 29,
  large_binary = 30,
  binary_view = 31,
  fixed_binary = 32,
  list = 33,
  large_list = 34,
  list_view = 35,
  large_list_view = 36,
  fixed_list = 37,
  map = 38,
  record = 39,
  dense_union = 40,
  sparse_union = 41,
  dictionary = 42,
};

enum class TimeUnit : std::uint8_t { second, millisecond, microsecond, nanosecond };

/// Key and value pairs, kept in order.
using Metadata = std::vector<std::pair<std::string, std::string>>;

/// A named, typed place for a value. Members that its type does not use keep their defaults.
struct Field {
  std::string name{};
  Type type = Type::null;
  bool nullable = false;
  /// A record's fields, a union's alternatives, or the one field of a list's elements, a map's
  /// entries or a dictionary's values.
  std::vector<Field> children{};

  /// The stored name of a C++ or JVM class. Without one, a record matches by fields alone.
  std::string record_name{};
  std::int32_t size = 0;                  ///< Bytes of a fixed_binary; elements of a fixed_list.
  std::int32_t precision = 0;             ///< Decimals.
  std::int32_t scale = 0;                 ///< Decimals.
  TimeUnit unit = TimeUnit::second;       ///< Times, timestamps and durations.
  std::string time_zone{};                ///< Timestamps.
  Type index_type = Type::int32;          ///< Dictionaries.
  bool ordered = false;                   ///< An ordered dictionary, or a map with sorted keys.
  std::vector<std::int8_t> type_codes{};  ///< Unions. Empty means 0, 1, 2 and so on.
  /// Set when Arrow exchanges the field run-end encoded: the type of the run ends.
  std::optional<Type> run_end_type{};
  Metadata metadata{};

  COLSTASH_API bool operator==(const Field& other) const;
};

/// The type of a block's records, as a field with no name. It is usually a record; plain values
/// and unions are allowed too.
using Schema = Field;

/// How a Column holds the values of a type.
enum class Layout : std::uint8_t { null, fixed, bytes, list, record, alternatives, dictionary };

COLSTASH_API Layout layout_of(Type type);
/// Bytes of one value of a fixed layout (1 for a boolean), of a dictionary's index or of a union's
/// tag. Otherwise 0.
COLSTASH_API std::size_t value_width(const Field& field);

/// The type as text, such as "list<int32?>" or "Person{id: string, age: int32}".
COLSTASH_API std::string type_text(const Field& field);

/// Throws unless the schema is well formed and within limits.h.
COLSTASH_API void check_schema(const Schema& schema);

/// Whether the records are themselves rows of columns: a record that is never null.
COLSTASH_API bool is_table(const Schema& schema);
/// The schema as columns: itself if is_table(), otherwise one column named "value".
COLSTASH_API Schema table_schema(const Schema& schema);

/// A schema that holds the records of both. They must be equal but for the alternatives of their
/// unions, which are joined by name; otherwise throws ErrorCode::type_mismatch, naming the field.
COLSTASH_API Schema merge_schemas(const Schema& first, const Schema& second);

}  // namespace colstash
