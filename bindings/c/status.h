// Exceptions as statuses, and the statuses of callbacks as exceptions.
#pragma once

#include "colstash/c/status.h"

namespace colstash::c_api {

/// The status of the exception being handled, whose message becomes the thread's last error.
colstash_status report_exception() noexcept;

/// The body of a C function.
template <class Body>
colstash_status guard(const Body& body) noexcept {
  try {
    body();
    return COLSTASH_OK;
  } catch (...) {
    return report_exception();
  }
}

void forget_last_error() noexcept;
/// Throws for a callback that returned `status`, with the message that it left, if any.
[[noreturn]] void throw_callback_failure(const char* callback, colstash_status status);

/// Runs one of the host's functions, which messages call `name`, and throws if it fails.
template <class Function, class... Arguments>
void call_back(const char* name, Function function, Arguments... arguments) {
  forget_last_error();
  const colstash_status status = function(arguments...);
  if (status != COLSTASH_OK) {
    throw_callback_failure(name, status);
  }
}

}  // namespace colstash::c_api
