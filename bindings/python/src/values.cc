#include "values.h"

#include <nanobind/stl/string.h>

#include "serde/read/condition_tree.h"

namespace colstash::python {
namespace {

Scalar to_scalar(nb::handle value) {
  if (value.is_none()) {
    return {};
  }
  if (nb::isinstance<nb::bool_>(value)) {
    return nb::cast<bool>(value);
  }
  if (nb::isinstance<nb::int_>(value)) {
    std::int64_t number = 0;
    return nb::try_cast(value, number) ? Scalar(number) : Scalar(nb::cast<std::uint64_t>(value));
  }
  if (nb::isinstance<nb::float_>(value)) {
    return nb::cast<double>(value);
  }
  if (nb::isinstance<nb::str>(value)) {
    return Decimal::parse(nb::cast<std::string>(value));
  }
  if (nb::isinstance<nb::bytes>(value)) {
    const auto bytes = nb::borrow<nb::bytes>(value);
    return std::string(bytes.c_str(), bytes.size());
  }
  return Time{.kind = static_cast<Time::Kind>(nb::cast<int>(value[0])),
              .count = nb::cast<std::int64_t>(value[1]),
              .unit = static_cast<TimeUnit>(nb::cast<int>(value[2]))};
}

Op to_join(std::string_view name) {
  if (name == "not") {
    return Op::none_of;
  }
  return name == "and" ? Op::all_of : Op::any_of;
}

struct ToPython {
  nb::object operator()(std::monostate /*null*/) const { return nb::none(); }
  nb::object operator()(const Decimal& value) const { return nb::cast(value.to_string()); }
  nb::object operator()(const Time& value) const {
    return nb::make_tuple(static_cast<int>(value.kind), value.count, static_cast<int>(value.unit));
  }
  nb::object operator()(const std::string& value) const {
    return nb::bytes(value.data(), value.size());
  }
  template <class Number>
  nb::object operator()(Number value) const {
    return nb::cast(value);
  }
};

}  // namespace

Filter to_filter(nb::handle conditions) {
  detail::FilterBuilder builder;
  for (const nb::handle condition : conditions) {
    const auto name = nb::cast<std::string>(condition[0]);
    if (nb::len(condition) == 2) {
      builder.add_join(to_join(name), nb::cast<std::size_t>(condition[1]));
      continue;
    }
    std::vector<Scalar> operands;
    for (const nb::handle operand : condition[2]) {
      operands.push_back(to_scalar(operand));
    }
    builder.add({name, parse_op(nb::cast<std::string>(condition[1])), std::move(operands)});
  }
  return builder.finish();
}

nb::object from_scalar(const Scalar& scalar) {
  return std::visit(ToPython{}, scalar.value());
}

}  // namespace colstash::python
