// A batch as it crosses to and from Java: see Native.java.
#pragma once

#include <array>
#include <cstddef>

#include "java.h"

namespace colstash::jni {

struct ColumnLayout {
  jlong length;
  jlong nulls;
  std::array<jlong, 3> buffers;
};

inline constexpr std::size_t kLongsPerColumn = sizeof(ColumnLayout) / sizeof(jlong);

}  // namespace colstash::jni
