// Asserting that a call fails, and why.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string_view>

#include "colstash/error.h"

namespace colstash::testing {

/// Whether `call` throws an Error with this code, whose message holds `text`.
inline ::testing::AssertionResult fails_with(ErrorCode code, std::string_view text,
                                             const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    if (error.code() == code && std::string_view(error.what()).find(text) != std::string::npos) {
      return ::testing::AssertionSuccess();
    }
    return ::testing::AssertionFailure()
           << "wanted \"" << text << "\" with code " << static_cast<int>(code) << ", but got code "
           << static_cast<int>(error.code()) << ": " << error.what();
  }
  return ::testing::AssertionFailure() << "it did not fail";
}

}  // namespace colstash::testing
