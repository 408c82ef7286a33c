// A Native.Directory as a colstash_directory.
#include "directories.h"

#include "c/host_directory.h"
#include "streams.h"

using namespace colstash::jni;

namespace {

// The core goes on calling after a failure, to clear up. So an exception is not left pending: the
// Java side keeps it, and throws it when the core has returned.
struct Host {
  template <class... Arguments>
  jobject call(const char* name, const char* signature, Arguments... arguments) const {
    jmethodID method = java.method(COLSTASH_CLASS("Directory"), name, signature);
    return java.checked(java->CallObjectMethod(directory, method, arguments...));
  }

  Java java;
  jobject directory;
};

template <class Body>
colstash_status callback(void* context, Body body) noexcept {
  const Host& host = *static_cast<const Host*>(context);
  colstash_status status = COLSTASH_IO;
  boundary(host.java.operator->(),
           [&](Java java) { java.with_frame([&] { status = body(host); }); });
  host.java->ExceptionClear();
  return status;
}

colstash_status send(Java java, jobject bytes, colstash_sink sink, void* context) {
  const std::string content = java.text(bytes);
  return bytes == nullptr ? COLSTASH_NOT_FOUND : sink(context, content.data(), content.size());
}

colstash_status list(void* context, colstash_file_visitor visit, void* visit_context) {
  return callback(context, [&](const Host& host) {
    const Java java = host.java;
    jobject entries = host.call("list", "()[" COLSTASH_TYPE("Entry"));
    colstash_status status = COLSTASH_OK;
    for (std::size_t index = 0; index < java.length(entries) && status == COLSTASH_OK; ++index) {
      java.with_frame([&] {
        jobject entry = java.element(entries, index);
        status = visit(visit_context, java.text_field(entry, "name").c_str(),
                       java.boolean_field(entry, "isFile"), java.long_field(entry, "modified"));
      });
    }
    return status;
  });
}

colstash_status read_file(void* context, const char* name, colstash_sink sink, void* sink_context) {
  return callback(context, [&](const Host& host) {
    jobject content = host.call("read", "([B)[B", host.java.bytes(name));
    return send(host.java, content, sink, sink_context);
  });
}

// Calls a method that takes byte arrays and returns nothing.
template <class... Texts>
colstash_status tell(void* context, const char* name, const char* signature, Texts... texts) {
  return callback(context, [&](const Host& host) {
    jmethodID method = host.java.method(COLSTASH_CLASS("Directory"), name, signature);
    host.java->CallVoidMethod(host.directory, method, host.java.bytes(texts)...);
    host.java.check();
    return COLSTASH_OK;
  });
}

colstash_status write_blocks(void* context, std::uint32_t save, colstash_sink sink,
                             void* sink_context) {
  return callback(context, [&](const Host& host) {
    jobject manifest = host.call("writeBlocks", "(I)[B", static_cast<jint>(save));
    return send(host.java, manifest, sink, sink_context);
  });
}

colstash_directory directory_of(Host& host, const std::string& path) {
  return {
      .struct_size = sizeof(colstash_directory),
      .path = path.c_str(),
      .context = &host,
      .list = list,
      .read = read_file,
      .write =
          [](void* context, const char* name, const void* bytes, std::size_t size) {
            const std::string_view content(static_cast<const char*>(bytes), size);
            return tell(context, "write", "([B[B)V", name, content);
          },
      .replace = [](void* context, const char* from,
                    const char* to) { return tell(context, "replace", "([B[B)V", from, to); },
      .remove = [](void* context,
                   const char* name) { return tell(context, "remove", "([B)V", name); },
      .warn = [](void* context, const char* text) { tell(context, "warn", "([B)V", text); },
  };
}

}  // namespace

void colstash::jni::with_directory(Java java, jobject directory, jbyteArray path,
                                   const std::function<void(detail::HostDirectory&)>& body) {
  Host host{java, directory};
  const std::string name = java.text(path);
  body(*c_api::host_directory(directory_of(host, name)));
}

COLSTASH_JNI(void, directorySave)
(JNIEnv* env, jclass /*native*/, jobject directory, jbyteArray path, jboolean only_check) {
  boundary(env, [&](Java java) {
    Host host{java, directory};
    const std::string name = java.text(path);
    const colstash_directory target = directory_of(host, name);
    java.check(
        colstash_directory_save(&target, only_check == JNI_TRUE ? nullptr : write_blocks, &host));
  });
}

COLSTASH_JNI(void, directoryAdd)
(JNIEnv* env, jclass /*native*/, jobject directory, jbyteArray path, jboolean only_create) {
  boundary(env, [&](Java java) {
    Host host{java, directory};
    const std::string name = java.text(path);
    const colstash_directory target = directory_of(host, name);
    const auto add =
        only_create == JNI_TRUE ? colstash_directory_create : colstash_directory_append;
    java.check(add(&target, write_blocks, &host));
  });
}

COLSTASH_JNI(void, directoryManifest)
(JNIEnv* env, jclass /*native*/, jobject directory, jbyteArray path, jobject out) {
  boundary(env, [&](Java java) {
    Host host{java, directory};
    const std::string name = java.text(path);
    const colstash_directory source = directory_of(host, name);
    JavaStream stream = JavaStream::for_output(java, out);
    java.check(colstash_directory_manifest(&source, JavaStream::write, &stream));
  });
}
