// Calling into the JVM, and carrying failures across the boundary in both directions.
#pragma once

#include <jni.h>

#include <cstddef>
#include <exception>
#include <new>
#include <string>
#include <string_view>
#include <type_traits>

#include "colstash/c.h"
#include "colstash/error.h"

/// Begins the definition of a native method of the class Native.
#define COLSTASH_JNI(result, name) \
  extern "C" JNIEXPORT result JNICALL Java_colstash_spark_internal_jni_Native_##name

/// The JVM's name for one of Native's records, and that name as the type of a field.
#define COLSTASH_CLASS(name) "colstash/spark/internal/jni/Native$" name
#define COLSTASH_TYPE(name) "L" COLSTASH_CLASS(name) ";"

namespace colstash::jni {

/// Unwinds to the boundary while a Java exception is pending.
struct Pending {};

/// The JVM, on the current thread. A method that leaves an exception pending throws Pending.
class Java {
 public:
  explicit Java(JNIEnv* env) : env_(env) {}

  JNIEnv* operator->() const { return env_; }

  void check() const;
  template <class Result>
  Result checked(Result result) const {
    check();
    return result;
  }
  /// Fails unless the status is COLSTASH_OK. An exception from a Java stream takes precedence.
  void check(colstash_status status) const;
  /// Leaves a ColstashException pending, unless another exception already is.
  void raise(colstash_status status, std::string_view message) const noexcept;

  std::string text(jobject byte_array) const;
  jbyteArray bytes(std::string_view text) const;

  /// A null array is empty.
  std::size_t length(jobject array) const;
  jobject element(jobject array, std::size_t index) const;
  jobjectArray array(const char* element_class, std::size_t length) const;
  void set_element(jobjectArray array, std::size_t index, jobject element) const;

  jobject object_field(jobject owner, const char* name, const char* type) const;
  std::string text_field(jobject owner, const char* name) const;
  jlong long_field(jobject owner, const char* name) const;
  jint int_field(jobject owner, const char* name) const;
  bool boolean_field(jobject owner, const char* name) const;

  jmethodID method(const char* class_name, const char* name, const char* signature) const;

  template <class... Arguments>
  jobject construct(const char* class_name, const char* signature, Arguments... arguments) const {
    return with_frame([&] {
      jmethodID constructor = method(class_name, "<init>", signature);
      return checked(env_->NewObject(find_class(class_name), constructor, arguments...));
    });
  }

  /// Frees the local references that `body` makes, except the one that it returns, if any.
  template <class Body>
  auto with_frame(Body body) const {
    constexpr jint kReferences = 16;
    checked(env_->PushLocalFrame(kReferences));
    try {
      if constexpr (std::is_void_v<decltype(body())>) {
        body();
        env_->PopLocalFrame(nullptr);
      } else {
        return env_->PopLocalFrame(body());
      }
    } catch (...) {
      env_->PopLocalFrame(nullptr);
      throw;
    }
  }

 private:
  jclass find_class(const char* name) const;
  jfieldID field(jobject owner, const char* name, const char* type) const;

  JNIEnv* env_;
};

/// Runs the body of a native method. No C++ exception may reach the JVM.
template <class Body>
auto boundary(JNIEnv* env, Body body) noexcept {
  const Java java(env);
  using Result = decltype(body(java));
  try {
    return body(java);
  } catch (const Pending&) {
    return Result();
  } catch (const std::bad_alloc&) {
    java.raise(COLSTASH_OUT_OF_MEMORY, "out of native memory");
  } catch (const Error& error) {
    java.raise(static_cast<colstash_status>(error.code()), error.what());
  } catch (const std::exception& error) {
    java.raise(COLSTASH_UNEXPECTED, error.what());
  }
  return Result();
}

template <class Object>
Object* from_address(jlong address) {
  return reinterpret_cast<Object*>(address);  // NOLINT(performance-no-int-to-ptr)
}

inline jlong to_address(const void* object) {
  return reinterpret_cast<jlong>(object);
}

}  // namespace colstash::jni
