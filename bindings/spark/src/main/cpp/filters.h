// An array of Native.Condition as the C API's filter.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "java.h"

namespace colstash::jni {

class LentFilter {
 public:
  LentFilter(Java java, jobject conditions);
  LentFilter(const LentFilter&) = delete;
  LentFilter& operator=(const LentFilter&) = delete;

  const colstash_filter* get() const { return &filter_; }

 private:
  colstash_condition lend_condition(Java java, jobject condition);
  colstash_value lend_value(Java java, jobject value);

  // A deque never moves what it holds.
  std::deque<std::string> texts_;
  std::deque<std::vector<colstash_value>> operands_;
  std::vector<colstash_condition> conditions_;
  colstash_filter filter_{};
};

}  // namespace colstash::jni
