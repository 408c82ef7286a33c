#include "interpreter.h"

#include <unistd.h>

#include "colstash/error.h"

namespace colstash::python {
namespace {

// Once the interpreter is ending, Python before 3.14 ends any other thread that asks for the GIL by
// unwinding its stack. That would run our destructors without the GIL, and abort at the first frame
// that is noexcept. Such a thread sleeps here instead, until the process is gone.
class SleepIfUnwound {
 public:
  SleepIfUnwound() = default;
  SleepIfUnwound(const SleepIfUnwound&) = delete;
  SleepIfUnwound& operator=(const SleepIfUnwound&) = delete;
  ~SleepIfUnwound() {
    while (!returned_) {
      pause();
    }
  }

  void returned() { returned_ = true; }

 private:
  volatile bool returned_ = false;
};

// Not inlined: in a noexcept caller the compiler may leave out the clean-up that does the sleeping.
template <class Enter>
[[gnu::noinline]] void enter_python(const Enter& enter) {
  SleepIfUnwound guard;
  enter();
  guard.returned();
}

bool holds_gil() {
  // PyGILState_Check() always says yes in a process that has made a subinterpreter.
#if PY_VERSION_HEX >= 0x030D0000
  const PyThreadState* running = PyThreadState_GetUnchecked();
#else
  const PyThreadState* running = _PyThreadState_UncheckedGet();
#endif
  return running != nullptr && running == PyGILState_GetThisThreadState();
}

int drop_reference(void* object) {
  enter_python([object] { Py_DECREF(static_cast<PyObject*>(object)); });
  return 0;
}

void drop_from_any_thread(PyObject* object) noexcept {
  if (Py_IsInitialized() == 0) {
    return;
  }
  // A thread of another library must not wait for the GIL, whose holder may be waiting for it.
  if (!is_python_thread() && Py_AddPendingCall(drop_reference, object) == 0) {
    return;
  }
  PyGILState_STATE state{};
  enter_python([&state] { state = PyGILState_Ensure(); });
  drop_reference(object);
  PyGILState_Release(state);
}

std::string describe(const nb::python_error& error) {
  const nb::object text = nb::steal(PyObject_Str(error.value().ptr()));
  const char* characters = text.is_valid() ? PyUnicode_AsUTF8(text.ptr()) : nullptr;
  PyErr_Clear();
  const char* kind = Py_TYPE(error.value().ptr())->tp_name;
  const bool silent = characters == nullptr || *characters == '\0';
  return silent ? kind : detail::message(kind, ": ", characters);
}

}  // namespace

bool is_python_thread() {
  return Py_IsInitialized() != 0 && PyGILState_GetThisThreadState() != nullptr;
}

GilReleased::GilReleased() {
  if (Py_IsInitialized() != 0 && holds_gil()) {
    state_ = PyEval_SaveThread();
  }
}

GilReleased::~GilReleased() {
  if (state_ != nullptr) {
    enter_python([this] { PyEval_RestoreThread(state_); });
  }
}

GilHeld::GilHeld() {
  if (Py_IsInitialized() == 0) {
    detail::fail(ErrorCode::closed, "the Python interpreter is ending");
  }
  enter_python([this] { state_ = PyGILState_Ensure(); });
}

GilHeld::~GilHeld() {
  enter_python([this] { PyGILState_Release(state_); });
}

SharedObject::SharedObject(nb::handle object)
    : object_(object.inc_ref().ptr(), drop_from_any_thread) {}

PythonException PythonException::fetch() {
  return PythonException(nb::python_error());
}

PythonException::PythonException(const nb::python_error& error)
    : value_(error.value()), text_(describe(error)) {}

void PythonException::restore() const {
  const nb::handle value = value_.get();
  PyErr_Restore(value.type().inc_ref().ptr(), value.inc_ref().ptr(),
                PyException_GetTraceback(value.ptr()));
}

nb::object call(nb::handle function, const nb::tuple& arguments) {
  PyObject* result = nullptr;
  enter_python([&] { result = PyObject_CallObject(function.ptr(), arguments.ptr()); });
  if (result == nullptr) {
    throw PythonException::fetch();
  }
  return nb::steal(result);
}

}  // namespace colstash::python
