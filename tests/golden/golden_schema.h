// A schema with every type of version 1 and every member of a field, by name and not by number.
#pragma once

#include <cstddef>
#include <string>

#include "colstash/schema.h"

namespace golden {

inline colstash::Schema every_type() {
  using colstash::Field;
  using colstash::TimeUnit;
  using enum colstash::Type;
  const Field item{.name = "item", .type = int8, .nullable = true};
  const Field entries{.name = "entries",
                      .type = record,
                      .children = {{.name = "key", .type = string},
                                   {.name = "value", .type = null, .nullable = true}}};
  colstash::Schema schema{
      .type = record,
      .children = {{.type = decimal32, .precision = 9, .scale = 2},
                   {.type = decimal64, .precision = 18},
                   {.type = decimal128, .precision = 38, .scale = -3},
                   {.type = decimal256, .precision = 76, .scale = 76},
                   {.type = time32, .unit = TimeUnit::millisecond},
                   {.type = time64, .unit = TimeUnit::microsecond},
                   {.type = timestamp, .time_zone = "Pacific/Auckland"},
                   {.type = duration, .unit = TimeUnit::nanosecond},
                   {.type = fixed_binary, .size = 5},
                   {.type = fixed_list, .children = {item}, .size = 2},
                   {.type = map, .children = {entries}, .ordered = true},
                   {.type = dense_union, .children = {item, entries}},
                   {.type = sparse_union, .children = {item, entries}, .type_codes = {127, 5}},
                   {.type = dictionary, .children = {entries}, .index_type = int8},
                   {.type = dictionary, .children = {item}, .index_type = uint8, .ordered = true},
                   {.type = string, .run_end_type = int64, .metadata = {{"b", ""}, {"a", "1"}}}},
      .record_name = "EveryType"};
  for (const colstash::Type type : {list, large_list, list_view, large_list_view}) {
    schema.children.push_back({.type = type, .children = {item}});
  }
  const auto add = [&](auto... types) { (schema.children.push_back({.type = types}), ...); };
  add(boolean, int16, int32, int64, uint8, uint16, uint32, uint64, float16, float32, float64);
  add(date32, date64, interval_months, interval_day_time, interval_month_day_nano);
  add(large_string, string_view, binary, large_binary, binary_view);
  for (std::size_t index = 0; index < schema.children.size(); ++index) {
    schema.children[index].name = "f" + std::to_string(index);
  }
  return schema;
}

}  // namespace golden
