// Arrow arrays built by hand, and read back by the letter of the specification.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "colstash/arrow.h"

namespace colstash::testing {

/// A buffer; or, if unset, a null pointer.
using RawBuffer = std::optional<std::string>;
using Rows = std::vector<std::string>;

template <class T>
std::string raw(const std::vector<T>& values) {
  const char* start = reinterpret_cast<const char*>(values.data());
  return {start, start + values.size() * sizeof(T)};
}
/// From text such as "1101", first row first.
std::string bits(std::string_view flags);

/// An array as a value, so that tests can bend it before they export it.
struct TestArray {
  std::int64_t length = 0;
  std::vector<RawBuffer> buffers{};
  std::vector<TestArray> children{};
  std::vector<TestArray> dictionary{};  ///< At most one.
  std::int64_t offset = 0;
  std::int64_t null_count = -1;

  TestArray slice(std::int64_t begin, std::int64_t count) const;
  /// With a bitmap made from `flags`.
  TestArray valid(std::string_view flags) const;
  /// Every buffer is misaligned, and has not a byte to spare.
  OwnedArrowArray build() const;
};

template <class T>
TestArray numbers(const std::vector<T>& values) {
  return {static_cast<std::int64_t>(values.size()), {std::nullopt, raw(values)}};
}
TestArray strings(const Rows& values);
TestArray lists(const std::vector<std::int32_t>& offsets, TestArray elements);
/// A struct array, which is also a record batch.
TestArray records(std::vector<TestArray> columns);
TestArray encoded(const std::vector<std::int32_t>& indices, TestArray entries);
/// A row of a string view array that is too long to be inline.
std::string far_view(std::string_view text, std::int32_t buffer, std::int32_t offset);
std::string inline_view(std::string_view text);

Field nullable(std::string name, Type type, std::vector<Field> children = {});
Schema table(std::vector<Field> columns);

/// Streams the batches, building each when it is pulled. `schema` need not be a table.
OwnedArrowStream stream_of(const Schema& schema, std::vector<TestArray> batches);

/// Each row as text, such as `{1,[a,null]}`. Shares no code with the library.
Rows describe(const Field& field, const ArrowArray& array);
/// Every row that is left in a stream of `field`.
Rows drain(const Field& field, OwnedArrowStream stream);

Block write_block(const Schema& schema, const std::vector<TestArray>& batches,
                  ChunkLimits limits = {});
Rows read_block(const Block& block, const ScanOptions& options = {});

}  // namespace colstash::testing
