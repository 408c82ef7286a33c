#include "filters.h"

#include <bit>

namespace colstash::jni {

LentFilter::LentFilter(Java java, jobject conditions) {
  for (std::size_t index = 0; index < java.length(conditions); ++index) {
    java.with_frame(
        [&] { conditions_.push_back(lend_condition(java, java.element(conditions, index))); });
  }
  filter_ = {conditions_.data(), conditions_.size()};
}

colstash_condition LentFilter::lend_condition(Java java, jobject condition) {
  jobject values = java.object_field(condition, "operands", "[" COLSTASH_TYPE("Value"));
  std::vector<colstash_value>& operands = operands_.emplace_back();
  for (std::size_t index = 0; index < java.length(values); ++index) {
    java.with_frame([&] { operands.push_back(lend_value(java, java.element(values, index))); });
  }
  const std::string& column = texts_.emplace_back(java.text_field(condition, "column"));
  return {column.c_str(), java.int_field(condition, "op"), operands.data(), operands.size()};
}

colstash_value LentFilter::lend_value(Java java, jobject value) {
  colstash_value result{};
  result.kind = java.int_field(value, "kind");
  const jlong low = java.long_field(value, "low");
  switch (result.kind) {
    case COLSTASH_BOOL:
      result.as.boolean = low != 0;
      break;
    case COLSTASH_INT64:
      result.as.int64 = low;
      break;
    case COLSTASH_DOUBLE:
      result.as.float64 = std::bit_cast<double>(low);
      break;
    case COLSTASH_DECIMAL: {
      const jlong high = java.long_field(value, "high");
      const std::uint64_t sign = high < 0 ? ~std::uint64_t{0} : 0;
      result.as.decimal = {
          {static_cast<std::uint64_t>(low), static_cast<std::uint64_t>(high), sign, sign},
          java.int_field(value, "unit")};
      break;
    }
    case COLSTASH_STRING: {
      const std::string& text = texts_.emplace_back(java.text_field(value, "bytes"));
      result.as.string = {text.data(), text.size()};
      break;
    }
    default:
      result.as.time = {low, java.int_field(value, "unit")};
  }
  return result;
}

}  // namespace colstash::jni
