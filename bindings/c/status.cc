#include "status.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <exception>
#include <new>
#include <stdexcept>
#include <string>
#include <string_view>

#include "colstash/error.h"

namespace colstash::c_api {
namespace {

static_assert(COLSTASH_INVALID_ARGUMENT == static_cast<int>(ErrorCode::invalid_argument));
static_assert(COLSTASH_CLOSED == static_cast<int>(ErrorCode::closed));

/// Of fixed size, so that reporting cannot fail and a thread's exit has nothing to free.
using Message = std::array<char, 4096>;

Message& last_error() noexcept {
  thread_local Message message{};
  return message;
}

colstash_status report(colstash_status status, std::string_view text) noexcept {
  Message& message = last_error();
  const std::size_t size = std::min(text.size(), message.size() - 1);
  std::memmove(message.data(), text.data(), size);  // the text may be the last error itself
  message[size] = '\0';
  return status;
}

}  // namespace

colstash_status report_exception() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return report(static_cast<colstash_status>(error.code()), error.what());
  } catch (const std::bad_alloc&) {
    return report(COLSTASH_OUT_OF_MEMORY, "the process is out of memory");
  } catch (const std::exception& error) {
    return report(COLSTASH_UNEXPECTED, error.what());
  } catch (...) {
    return report(COLSTASH_UNEXPECTED, "an exception of an unknown type was thrown");
  }
}

void forget_last_error() noexcept {
  last_error().front() = '\0';
}

void throw_callback_failure(const char* callback, colstash_status status) {
  const std::string text = last_error().front() != '\0'
                               ? last_error().data()
                               : detail::message("the ", callback, " returned status ", status);
  if (status == COLSTASH_UNEXPECTED) {
    throw std::runtime_error(text);
  }
  const bool known = status >= COLSTASH_INVALID_ARGUMENT && status <= COLSTASH_CLOSED;
  throw Error(known ? static_cast<ErrorCode>(status) : ErrorCode::io, text);
}

}  // namespace colstash::c_api

const char* colstash_last_error(void) {
  return colstash::c_api::last_error().data();
}

colstash_status colstash_fail(colstash_status status, const char* message) {
  return colstash::c_api::report(status, message != nullptr ? message : "");
}
