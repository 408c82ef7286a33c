// Checking that a call is refused, and that its message says why.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string_view>

#include "colstash/error.h"

namespace colstash::testing {

inline ::testing::AssertionResult refuses(const std::function<void()>& call, ErrorCode code,
                                          std::string_view words) {
  try {
    call();
  } catch (const Error& error) {
    if (error.code() == code && std::string_view(error.what()).find(words) != words.npos) {
      return ::testing::AssertionSuccess();
    }
    return ::testing::AssertionFailure()
           << "it threw code " << static_cast<int>(error.code()) << ": " << error.what();
  }
  return ::testing::AssertionFailure() << "it threw nothing";
}

}  // namespace colstash::testing
