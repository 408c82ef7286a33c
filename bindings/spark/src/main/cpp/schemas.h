// Native.Schema as an ArrowSchema, and the reverse.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "java.h"

namespace colstash::jni {

/// Owns an Arrow struct that the C API fills.
template <class Struct>
class Received {
 public:
  Received() = default;
  Received(const Received&) = delete;
  Received& operator=(const Received&) = delete;
  ~Received() { reset(); }

  /// Releases what it holds, and returns the place for the next.
  Struct* reset() {
    if (value_.release != nullptr) {
      value_.release(&value_);
    }
    value_ = {};
    return &value_;
  }
  const Struct& operator*() const { return value_; }
  const Struct* operator->() const { return &value_; }

 private:
  Struct value_{};
};

/// The release callback of an Arrow struct that is only lent to the C API.
template <class Struct>
void mark_released(Struct* lent) {
  lent->release = nullptr;
}

/// A copy of a Native.Schema that has no dictionary, to lend to the C API.
class LentSchema {
 public:
  LentSchema(Java java, jobject schema);
  LentSchema(const LentSchema&) = delete;
  LentSchema& operator=(const LentSchema&) = delete;

  const ArrowSchema* get() const { return &schema_; }

 private:
  std::string name_;
  std::string format_;
  std::string metadata_;
  std::vector<std::unique_ptr<LentSchema>> children_;
  std::vector<ArrowSchema*> child_schemas_;
  ArrowSchema schema_{};
};

/// A new Native.Schema.
jobject to_java(Java java, const ArrowSchema& schema);

}  // namespace colstash::jni
