// Decoding a block's batches for Java to copy.
#include <bit>
#include <deque>
#include <optional>
#include <stdexcept>

#include "layout.h"
#include "schemas.h"

using namespace colstash::jni;

namespace {

/// An array of Native.Condition as the C API's filter.
class LentFilter {
 public:
  LentFilter(Java java, jobject conditions) {
    for (std::size_t index = 0; index < java.length(conditions); ++index) {
      java.with_frame(
          [&] { conditions_.push_back(lend_condition(java, java.element(conditions, index))); });
    }
    filter_ = {conditions_.data(), conditions_.size()};
  }
  LentFilter(const LentFilter&) = delete;
  LentFilter& operator=(const LentFilter&) = delete;

  const colstash_filter* get() const { return &filter_; }

 private:
  colstash_condition lend_condition(Java java, jobject condition) {
    const colstash_op op = java.int_field(condition, "op");
    if (op >= COLSTASH_ALL_OF) {
      return {nullptr, op, nullptr, static_cast<std::size_t>(java.int_field(condition, "joined"))};
    }
    jobject values = java.object_field(condition, "operands", "[" COLSTASH_TYPE("Value"));
    std::vector<colstash_value>& operands = operands_.emplace_back();
    for (std::size_t index = 0; index < java.length(values); ++index) {
      java.with_frame([&] { operands.push_back(lend_value(java, java.element(values, index))); });
    }
    const std::string& column = texts_.emplace_back(java.text_field(condition, "column"));
    return {column.c_str(), op, operands.data(), operands.size()};
  }

  colstash_value lend_value(Java java, jobject value) {
    colstash_value result{};
    result.kind = java.int_field(value, "kind");
    const jlong low = java.long_field(value, "low");
    switch (result.kind) {
      case COLSTASH_NULL:
        break;
      case COLSTASH_BOOL:
        result.as.boolean = low != 0;
        break;
      case COLSTASH_INT64:
        result.as.int64 = low;
        break;
      case COLSTASH_DOUBLE:
        result.as.float64 = std::bit_cast<double>(low);
        break;
      case COLSTASH_DECIMAL: {
        const jlong high = java.long_field(value, "high");
        const std::uint64_t sign = high < 0 ? ~std::uint64_t{0} : 0;
        result.as.decimal = {
            {static_cast<std::uint64_t>(low), static_cast<std::uint64_t>(high), sign, sign},
            java.int_field(value, "unit")};
        break;
      }
      case COLSTASH_STRING: {
        const std::string& text = texts_.emplace_back(java.text_field(value, "bytes"));
        result.as.string = {text.data(), text.size()};
        break;
      }
      default:
        result.as.time = {low, java.int_field(value, "unit")};
    }
    return result;
  }

  // A deque never moves what it holds.
  std::deque<std::string> texts_;
  std::deque<std::vector<colstash_value>> operands_;
  std::vector<colstash_condition> conditions_;
  colstash_filter filter_{};
};

struct Scan {
  ~Scan() { colstash_scan_free(handle); }

  colstash_scan* handle = nullptr;
  Received<ArrowArray> batch;
  std::vector<ColumnLayout> layout;
};

void describe(const ArrowArray& array, std::vector<ColumnLayout>& layout) {
  ColumnLayout column{array.length, array.null_count, {}};
  const auto buffers = static_cast<std::size_t>(array.n_buffers);
  if (array.offset != 0 || array.dictionary != nullptr || buffers > column.buffers.size()) {
    throw std::logic_error("a batch has an Arrow layout that the Spark adapter does not read");
  }
  for (std::size_t index = 0; index < buffers; ++index) {
    column.buffers[index] = to_address(array.buffers[index]);
  }
  layout.push_back(column);
  for (std::int64_t index = 0; index < array.n_children; ++index) {
    describe(*array.children[index], layout);
  }
}

}  // namespace

COLSTASH_JNI(jlong, scanOpen)
(JNIEnv* env, jclass /*native*/, jlong block, jobjectArray columns, jobjectArray conditions,
 jint batch_rows, jobject as) {
  return boundary(env, [&](Java java) {
    std::vector<std::string> names(java.length(columns));
    // One spare, since a null list would mean every column.
    std::vector<const char*> listed(names.size() + 1);
    for (std::size_t index = 0; index < names.size(); ++index) {
      java.with_frame([&] { names[index] = java.text(java.element(columns, index)); });
      listed[index] = names[index].c_str();
    }
    const LentFilter filter(java, conditions);
    std::optional<LentSchema> type;
    if (as != nullptr) {
      type.emplace(java, as);
    }

    colstash_scan_options options{};
    options.struct_size = sizeof(options);
    options.columns = columns != nullptr ? listed.data() : nullptr;
    options.column_count = names.size();
    options.filter = filter.get();
    options.batch_rows = static_cast<std::size_t>(batch_rows);
    options.as = type ? type->get() : nullptr;
    options.flags = type ? COLSTASH_SCAN_WIDEN : 0;
    auto scan = std::make_unique<Scan>();
    java.check(colstash_block_scan(from_address<colstash_block>(block), &options, &scan->handle));
    return to_address(scan.release());
  });
}

COLSTASH_JNI(jboolean, scanNext)(JNIEnv* env, jclass /*native*/, jlong address, jlongArray layout) {
  return boundary(env, [&](Java java) -> jboolean {
    Scan& scan = *from_address<Scan>(address);
    java.check(colstash_scan_next(scan.handle, scan.batch.reset()));
    if (scan.batch->release == nullptr) {
      return JNI_FALSE;
    }
    scan.layout.clear();
    describe(*scan.batch, scan.layout);
    const std::size_t longs = scan.layout.size() * kLongsPerColumn;
    if (longs != java.length(layout)) {
      throw std::logic_error("a batch does not have the columns that its reader expects");
    }
    java->SetLongArrayRegion(layout, 0, static_cast<jsize>(longs),
                             reinterpret_cast<const jlong*>(scan.layout.data()));
    return JNI_TRUE;
  });
}

COLSTASH_JNI(jobject, scanSchema)(JNIEnv* env, jclass /*native*/, jlong address) {
  return boundary(env, [&](Java java) {
    Received<ArrowSchema> schema;
    java.check(colstash_scan_schema(from_address<Scan>(address)->handle, schema.reset()));
    return to_java(java, *schema);
  });
}

COLSTASH_JNI(jlong, scanSkippedChunks)(JNIEnv* env, jclass /*native*/, jlong address) {
  return boundary(env, [&](Java java) {
    colstash_scan_stats stats{};
    stats.struct_size = sizeof(stats);
    java.check(colstash_scan_get_stats(from_address<Scan>(address)->handle, &stats));
    return static_cast<jlong>(stats.chunks_skipped);
  });
}

COLSTASH_JNI(void, scanFree)(JNIEnv* /*env*/, jclass /*native*/, jlong address) {
  delete from_address<Scan>(address);
}
