// A Native.Directory as the core takes it.
#pragma once

#include <functional>

#include "blockstore/saved/hosted_save.h"
#include "java.h"

namespace colstash::jni {

void with_directory(Java java, jobject directory, jbyteArray path,
                    const std::function<void(detail::HostDirectory&)>& body);

}  // namespace colstash::jni
