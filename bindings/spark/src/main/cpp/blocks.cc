// Describing a block, pinning it, and moving it as bytes.
#include "schemas.h"
#include "streams.h"

using namespace colstash::jni;

namespace {

colstash_block_summary summarize(Java java, jlong block) {
  colstash_block_summary summary{};
  summary.struct_size = sizeof(summary);
  java.check(colstash_block_summarize(from_address<colstash_block>(block), &summary));
  return summary;
}

}  // namespace

COLSTASH_JNI(jobject, blockSummarize)(JNIEnv* env, jclass /*native*/, jlong block) {
  return boundary(env, [&](Java java) {
    const colstash_block_summary summary = summarize(java, block);
    return java.construct(COLSTASH_CLASS("Summary"), "(JJZ)V", summary.rows, summary.bytes,
                          summary.homogeneous);
  });
}

COLSTASH_JNI(jobject, blockSchema)(JNIEnv* env, jclass /*native*/, jlong block) {
  return boundary(env, [&](Java java) {
    Received<ArrowSchema> schema;
    java.check(colstash_block_schema(from_address<colstash_block>(block), schema.reset()));
    return to_java(java, *schema);
  });
}

COLSTASH_JNI(jlong, blockPin)(JNIEnv* env, jclass /*native*/, jlong block) {
  return boundary(env, [&](Java java) {
    colstash_block* pin = nullptr;
    java.check(colstash_block_slice(from_address<colstash_block>(block), 0,
                                    summarize(java, block).chunk_count, &pin));
    return to_address(pin);
  });
}

COLSTASH_JNI(void, blockWrite)(JNIEnv* env, jclass /*native*/, jlong block, jobject out) {
  boundary(env, [&](Java java) {
    JavaStream stream = JavaStream::for_output(java, out);
    java.check(
        colstash_block_write(from_address<colstash_block>(block), JavaStream::write, &stream));
  });
}

COLSTASH_JNI(jlong, blockRead)(JNIEnv* env, jclass /*native*/, jobject in) {
  return boundary(env, [&](Java java) {
    JavaStream stream = JavaStream::for_input(java, in);
    colstash_block* block = nullptr;
    java.check(colstash_block_read(JavaStream::read, &stream, nullptr, &block));
    return to_address(block);
  });
}

COLSTASH_JNI(void, blockFree)(JNIEnv* /*env*/, jclass /*native*/, jlong block) {
  colstash_block_free(from_address<colstash_block>(block));
}
