// How one stream of a record follows from others, and which streams are still free to take part.
#pragma once

#include <cstddef>
#include <memory>
#include <variant>
#include <vector>

#include "serde/predict/formula.h"
#include "serde/predict/mapped.h"

namespace colstash::detail::predict {

struct Relation {
  StreamName target;
  std::variant<Mapping, Formula> rule;
  /// In bytes, once its toll is paid.
  double expected_gain = 0;
  /// How its inner streams were last encoded. Null until they have been.
  std::shared_ptr<numbers::Precedent> precedent{};

  std::vector<StreamName> sources() const;
  /// The bytes that it must save in a stream of `count` values, to pay for its time.
  double toll(std::size_t count) const;
};

/// Keeps to the rule that a stream which is predicted is not also a source.
class Roles {
 public:
  explicit Roles(std::size_t fields) : roles_(2 * fields) {}

  bool may_predict(StreamName stream) const { return roles_[stream.index()] == Role::free; }
  /// Values cannot be read without their nulls.
  bool may_read(StreamName stream) const {
    return roles_[stream.index()] != Role::predicted &&
           roles_[StreamName{stream.field, Side::nulls}.index()] != Role::predicted;
  }
  bool allow(const Relation& relation) const;
  void assign(const Relation& relation);

 private:
  enum class Role : std::uint8_t { free, source, predicted };

  std::vector<Role> roles_;
};

}  // namespace colstash::detail::predict
