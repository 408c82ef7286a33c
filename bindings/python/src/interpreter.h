// Crossing between C++ and the Python interpreter, from any thread and at any time.
//
// The rule that prevents deadlocks: colstash is never entered, nor are its objects destroyed, by a
// thread that holds the GIL.
#pragma once

#include <Python.h>

#include <exception>
#include <memory>
#include <string>
#include <utility>

#include <nanobind/nanobind.h>

namespace colstash::python {

namespace nb = nanobind;

/// Whether this thread is one that Python knows, with or without the GIL.
bool is_python_thread();

/// Lets go of the GIL, if this thread holds it.
class GilReleased {
 public:
  GilReleased();
  GilReleased(const GilReleased&) = delete;
  GilReleased& operator=(const GilReleased&) = delete;
  ~GilReleased();

 private:
  PyThreadState* state_ = nullptr;
};

/// Takes the GIL on any thread. Throws ErrorCode::closed once the interpreter is ending.
class GilHeld {
 public:
  GilHeld();
  GilHeld(const GilHeld&) = delete;
  GilHeld& operator=(const GilHeld&) = delete;
  ~GilHeld();

 private:
  PyGILState_STATE state_{};
};

/// A reference to a Python object that may be copied and dropped without the GIL.
class SharedObject {
 public:
  /// Needs the GIL.
  explicit SharedObject(nb::handle object);

  nb::handle get() const { return object_.get(); }

 private:
  std::shared_ptr<PyObject> object_;
};

/// A Python exception on its way through C++. Unlike nanobind's own, it can be raised many times.
class PythonException : public std::exception {
 public:
  /// Takes the exception that is being raised. Needs the GIL.
  static PythonException fetch();

  const char* what() const noexcept override { return text_.c_str(); }
  /// Raises the very same object again. Needs the GIL.
  void restore() const;

 private:
  explicit PythonException(const nb::python_error& error);

  SharedObject value_;
  std::string text_;
};

/// Calls a Python function, and throws PythonException if it raises. Needs the GIL.
nb::object call(nb::handle function, const nb::tuple& arguments);

/// Runs `work` without the GIL.
template <class Work>
auto without_gil(Work&& work) {
  const GilReleased released;
  return std::forward<Work>(work)();
}

/// An object of colstash that belongs to a Python object, and is destroyed without the GIL.
template <class T>
class Owned {
 public:
  explicit Owned(T value) : value_(std::make_unique<T>(std::move(value))) {}
  Owned(Owned&& other) noexcept = default;
  Owned& operator=(Owned&& other) = delete;
  ~Owned() {
    if (value_ != nullptr) {
      const GilReleased released;
      value_.reset();
    }
  }

  T* operator->() const { return value_.get(); }
  T& operator*() const { return *value_; }

 private:
  std::unique_ptr<T> value_;
};

}  // namespace colstash::python
