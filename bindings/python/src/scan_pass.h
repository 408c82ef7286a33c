// One pass over a scan, given to a Python consumer as an Arrow stream.
#pragma once

#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "colstash/arrow.h"
#include "interpreter.h"

namespace colstash::python {

/// A value that any thread may replace or read.
template <class T>
class Latest {
 public:
  T exchange(T value) {
    const std::lock_guard lock(mutex_);
    return std::exchange(value_, std::move(value));
  }
  T get() const {
    const std::lock_guard lock(mutex_);
    return value_;
  }

 private:
  mutable std::mutex mutex_;
  T value_{};
};

/// The figures of whichever pass over a scan was pulled last.
struct Tally {
  std::shared_ptr<Latest<ScanStats>> stats = std::make_shared<Latest<ScanStats>>();
};

/// Where a stream leaves the exception that it failed with, since Arrow passes on only its text.
/// The exception may refer back to the stream's reader, so the reader must take it out.
struct Failure {
  std::shared_ptr<Latest<std::exception_ptr>> exception =
      std::make_shared<Latest<std::exception_ptr>>();
};

/// A stream capsule that keeps `owner` alive. It may be pulled and released on any thread, with or
/// without the GIL. Needs the GIL.
nb::capsule export_pass(Scan scan, const Tally& tally, const Failure* failure, nb::handle owner);

}  // namespace colstash::python
