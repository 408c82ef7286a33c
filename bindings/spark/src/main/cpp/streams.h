// Java's byte streams as the C API's sinks and sources. When a stream throws, the callback fails
// and the exception stays pending.
#pragma once

#include <cstddef>

#include "java.h"

namespace colstash::jni {

class JavaStream {
 public:
  static JavaStream for_output(Java java, jobject output_stream);
  static JavaStream for_input(Java java, jobject input_stream);

  /// A colstash_sink, whose context is a stream for output.
  static colstash_status write(void* context, const void* bytes, std::size_t size);
  /// A colstash_source, whose context is a stream for input.
  static colstash_status read(void* context, void* buffer, std::size_t size, std::size_t* filled);

 private:
  JavaStream(Java java, jobject stream, jmethodID transfer);

  Java java_;
  jobject stream_;
  jmethodID transfer_;
  jbyteArray piece_;
};

}  // namespace colstash::jni
