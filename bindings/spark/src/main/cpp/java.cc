#include "java.h"

namespace colstash::jni {

void Java::check() const {
  if (env_->ExceptionCheck() == JNI_TRUE) {
    throw Pending{};
  }
}

void Java::check(colstash_status status) const {
  if (status != COLSTASH_OK) {
    raise(status, colstash_last_error());
    throw Pending{};
  }
}

// ThrowNew would need modified UTF-8, and a message may quote any bytes.
void Java::raise(colstash_status status, std::string_view message) const noexcept {
  try {
    check();
    jclass native = find_class("colstash/spark/internal/jni/Native");
    jmethodID failure = checked(
        env_->GetStaticMethodID(native, "failure", "([B)Lcolstash/spark/ColstashException;"));
    jobject exception = checked(env_->CallStaticObjectMethod(native, failure, bytes(message)));
    env_->SetIntField(exception, field(exception, "code", "I"), status);
    env_->Throw(static_cast<jthrowable>(exception));
  } catch (const Pending&) {
    return;
  }
}

std::string Java::text(jobject byte_array) const {
  std::string result(length(byte_array), '\0');
  if (!result.empty()) {
    env_->GetByteArrayRegion(static_cast<jbyteArray>(byte_array), 0,
                             static_cast<jsize>(result.size()),
                             reinterpret_cast<jbyte*>(result.data()));
  }
  return result;
}

jbyteArray Java::bytes(std::string_view text) const {
  const auto size = static_cast<jsize>(text.size());
  jbyteArray result = checked(env_->NewByteArray(size));
  env_->SetByteArrayRegion(result, 0, size, reinterpret_cast<const jbyte*>(text.data()));
  return result;
}

std::size_t Java::length(jobject array) const {
  return array == nullptr
             ? 0
             : static_cast<std::size_t>(env_->GetArrayLength(static_cast<jarray>(array)));
}

jobject Java::element(jobject array, std::size_t index) const {
  return checked(
      env_->GetObjectArrayElement(static_cast<jobjectArray>(array), static_cast<jsize>(index)));
}

jobjectArray Java::array(const char* element_class, std::size_t length) const {
  return checked(
      env_->NewObjectArray(static_cast<jsize>(length), find_class(element_class), nullptr));
}

void Java::set_element(jobjectArray array, std::size_t index, jobject element) const {
  env_->SetObjectArrayElement(array, static_cast<jsize>(index), element);
  check();
  env_->DeleteLocalRef(element);
}

jobject Java::object_field(jobject owner, const char* name, const char* type) const {
  return env_->GetObjectField(owner, field(owner, name, type));
}

std::string Java::text_field(jobject owner, const char* name) const {
  jobject value = object_field(owner, name, "[B");
  std::string result = text(value);
  env_->DeleteLocalRef(value);
  return result;
}

jlong Java::long_field(jobject owner, const char* name) const {
  return env_->GetLongField(owner, field(owner, name, "J"));
}

jint Java::int_field(jobject owner, const char* name) const {
  return env_->GetIntField(owner, field(owner, name, "I"));
}

bool Java::boolean_field(jobject owner, const char* name) const {
  return env_->GetBooleanField(owner, field(owner, name, "Z")) == JNI_TRUE;
}

jmethodID Java::method(const char* class_name, const char* name, const char* signature) const {
  return checked(env_->GetMethodID(find_class(class_name), name, signature));
}

jclass Java::find_class(const char* name) const {
  return checked(env_->FindClass(name));
}

jfieldID Java::field(jobject owner, const char* name, const char* type) const {
  jclass owner_class = env_->GetObjectClass(owner);
  jfieldID result = env_->GetFieldID(owner_class, name, type);
  env_->DeleteLocalRef(owner_class);
  return checked(result);
}

}  // namespace colstash::jni
