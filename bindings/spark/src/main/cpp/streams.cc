#include "streams.h"

#include <algorithm>

namespace colstash::jni {
namespace {

constexpr std::size_t kPieceBytes = std::size_t{32} << 10;

}  // namespace

JavaStream::JavaStream(Java java, jobject stream, jmethodID transfer)
    : java_(java),
      stream_(stream),
      transfer_(transfer),
      piece_(java.checked(java->NewByteArray(kPieceBytes))) {}

JavaStream JavaStream::for_output(Java java, jobject output_stream) {
  return {java, output_stream, java.method("java/io/OutputStream", "write", "([BII)V")};
}

JavaStream JavaStream::for_input(Java java, jobject input_stream) {
  // Unlike read(), it never returns 0 before the end.
  return {java, input_stream, java.method("java/io/InputStream", "readNBytes", "([BII)I")};
}

colstash_status JavaStream::write(void* context, const void* bytes, std::size_t size) {
  const auto& self = *static_cast<const JavaStream*>(context);
  for (std::size_t done = 0; done < size; done += kPieceBytes) {
    const auto count = static_cast<jsize>(std::min(kPieceBytes, size - done));
    self.java_->SetByteArrayRegion(self.piece_, 0, count, static_cast<const jbyte*>(bytes) + done);
    self.java_->CallVoidMethod(self.stream_, self.transfer_, self.piece_, 0, count);
    if (self.java_->ExceptionCheck() == JNI_TRUE) {
      return COLSTASH_IO;
    }
  }
  return COLSTASH_OK;
}

colstash_status JavaStream::read(void* context, void* buffer, std::size_t size,
                                 std::size_t* filled) {
  const auto& self = *static_cast<const JavaStream*>(context);
  const auto wanted = static_cast<jint>(std::min(kPieceBytes, size));
  const jint result =
      self.java_->CallIntMethod(self.stream_, self.transfer_, self.piece_, 0, wanted);
  if (self.java_->ExceptionCheck() == JNI_TRUE) {
    return COLSTASH_IO;
  }
  const jint count = std::clamp(result, 0, wanted);
  self.java_->GetByteArrayRegion(self.piece_, 0, count, static_cast<jbyte*>(buffer));
  *filled = static_cast<std::size_t>(count);
  return COLSTASH_OK;
}

}  // namespace colstash::jni
