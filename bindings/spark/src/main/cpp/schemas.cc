#include "schemas.h"

#include <cstdint>
#include <cstring>

namespace colstash::jni {
namespace {

/// Arrow's metadata is a count of pairs, and each key and value after its size.
std::string_view metadata_of(const ArrowSchema& schema) {
  if (schema.metadata == nullptr) {
    return {};
  }
  std::size_t size = 0;
  const auto read_count = [&] {
    std::uint32_t count = 0;
    std::memcpy(&count, schema.metadata + size, sizeof(count));
    size += sizeof(count);
    return std::size_t{count};
  };
  for (std::size_t texts = 2 * read_count(); texts > 0; --texts) {
    const std::size_t text_size = read_count();
    size += text_size;
  }
  return {schema.metadata, size};
}

}  // namespace

LentSchema::LentSchema(Java java, jobject schema)
    : name_(java.text_field(schema, "name")),
      format_(java.text_field(schema, "format")),
      metadata_(java.text_field(schema, "metadata")) {
  jobject children = java.object_field(schema, "children", "[" COLSTASH_TYPE("Schema"));
  for (std::size_t index = 0; index < java.length(children); ++index) {
    java.with_frame([&] {
      children_.push_back(std::make_unique<LentSchema>(java, java.element(children, index)));
    });
    child_schemas_.push_back(&children_.back()->schema_);
  }
  schema_.name = name_.c_str();
  schema_.format = format_.c_str();
  schema_.metadata = metadata_.empty() ? nullptr : metadata_.data();
  schema_.flags = java.boolean_field(schema, "nullable") ? ARROW_FLAG_NULLABLE : 0;
  schema_.n_children = static_cast<std::int64_t>(children_.size());
  schema_.children = child_schemas_.data();
  schema_.release = mark_released<ArrowSchema>;
}

jobject to_java(Java java, const ArrowSchema& schema) {
  return java.with_frame([&] {
    const auto count = static_cast<std::size_t>(schema.n_children);
    jobjectArray children = java.array(COLSTASH_CLASS("Schema"), count);
    for (std::size_t index = 0; index < count; ++index) {
      java.set_element(children, index, to_java(java, *schema.children[index]));
    }
    jobject dictionary = schema.dictionary != nullptr ? to_java(java, *schema.dictionary) : nullptr;
    const bool nullable = (schema.flags & ARROW_FLAG_NULLABLE) != 0;
    return java.construct(COLSTASH_CLASS("Schema"),
                          "([B[B[BZ[" COLSTASH_TYPE("Schema") COLSTASH_TYPE("Schema") ")V",
                          java.bytes(schema.name), java.bytes(schema.format),
                          java.bytes(metadata_of(schema)), nullable, children, dictionary);
  });
}

}  // namespace colstash::jni
