// Opening a block over a Native.File. When that throws, the callback fails and the exception stays
// pending.
#include <algorithm>
#include <cstdint>
#include <memory>

#include "java.h"

using namespace colstash::jni;

namespace {

/// The context of a colstash_file. It outlives the call that made it, and any of Java's threads may
/// pull or free the block, so it keeps no JNIEnv.
class JavaFile {
 public:
  JavaFile(Java java, jobject file)
      : read_(java.method(COLSTASH_CLASS("File"), "read", "(JLjava/nio/ByteBuffer;)V")),
        will_read_(java.method(COLSTASH_CLASS("File"), "willRead", "(JJ)V")),
        close_(java.method(COLSTASH_CLASS("File"), "close", "()V")),
        file_(java->NewGlobalRef(file)) {
    if (file_ == nullptr || java->GetJavaVM(&machine_) != JNI_OK) {
      throw std::bad_alloc();
    }
  }
  JavaFile(const JavaFile&) = delete;
  JavaFile& operator=(const JavaFile&) = delete;
  ~JavaFile() {
    if (JNIEnv* env = current_env()) {
      env->DeleteGlobalRef(file_);
    }
  }

  static colstash_status read(void* context, std::uint64_t offset, void* buffer, std::size_t size) {
    constexpr std::size_t kLargestBuffer = std::size_t{1} << 30;
    const auto& self = *static_cast<const JavaFile*>(context);
    return self.call([&](Java java) {
      for (std::size_t done = 0; done < size; done += kLargestBuffer) {
        const auto count = static_cast<jlong>(std::min(kLargestBuffer, size - done));
        jobject into =
            java.checked(java->NewDirectByteBuffer(static_cast<std::byte*>(buffer) + done, count));
        java->CallVoidMethod(self.file_, self.read_, static_cast<jlong>(offset + done), into);
        java->DeleteLocalRef(into);
        java.check();
      }
    });
  }

  static colstash_status will_read(void* context, std::uint64_t offset, std::uint64_t size) {
    const auto& self = *static_cast<const JavaFile*>(context);
    return self.call([&](Java java) {
      java->CallVoidMethod(self.file_, self.will_read_, static_cast<jlong>(offset),
                           static_cast<jlong>(size));
      java.check();
    });
  }

  /// A scan that fails may let go of its block while the cause is pending.
  static void close(void* context) {
    const std::unique_ptr<JavaFile> self(static_cast<JavaFile*>(context));
    if (JNIEnv* env = self->current_env()) {
      jthrowable pending = env->ExceptionOccurred();
      env->ExceptionClear();
      env->CallVoidMethod(self->file_, self->close_);
      env->ExceptionClear();
      if (pending != nullptr) {
        env->Throw(pending);
      }
    }
  }

 private:
  JNIEnv* current_env() const {
    void* env = nullptr;
    return machine_->GetEnv(&env, JNI_VERSION_1_8) == JNI_OK ? static_cast<JNIEnv*>(env) : nullptr;
  }

  template <class Body>
  colstash_status call(Body body) const {
    JNIEnv* env = current_env();
    if (env == nullptr) {
      return colstash_fail(COLSTASH_UNEXPECTED, "a file was read on a thread that is not Java's");
    }
    try {
      const Java java(env);
      java.check();
      body(java);
      return COLSTASH_OK;
    } catch (const Pending&) {
      return COLSTASH_IO;
    }
  }

  jmethodID read_;
  jmethodID will_read_;
  jmethodID close_;
  jobject file_;
  JavaVM* machine_ = nullptr;
};

}  // namespace

COLSTASH_JNI(jlong, blockOpen)
(JNIEnv* env, jclass /*native*/, jobject file, jbyteArray name, jlong size, jboolean trusted) {
  return boundary(env, [&](Java java) {
    const std::string text = java.text(name);
    auto context = std::make_unique<JavaFile>(java, file);
    const colstash_file described{.struct_size = sizeof(colstash_file),
                                  .name = text.c_str(),
                                  .size = static_cast<std::uint64_t>(size),
                                  .context = context.get(),
                                  .read = JavaFile::read,
                                  .will_read = JavaFile::will_read,
                                  .close = JavaFile::close,
                                  .trusted = trusted};
    colstash_block* block = nullptr;
    java.check(colstash_block_open(&described, nullptr, &block));
    [[maybe_unused]] const JavaFile* owned_by_block = context.release();
    return to_address(block);
  });
}
