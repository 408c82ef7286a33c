// C++ values as the records of a block. docs/types.md lists the types.
//
//     COLSTASH_RECORD, StoredAs    records/declare.h
//     add_subclass                 records/hierarchies.h
//     Storable                     records/storable.h
//     RecordRange, ColumnRange     records/record_range.h, records/column_range.h
//     vectors and matrices         vectors.h
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "colstash/block.h"
#include "colstash/block_writer.h"
#include "colstash/detail/stager.h"
#include "colstash/error.h"
#include "colstash/records/chrono.h"
#include "colstash/records/column_range.h"
#include "colstash/records/containers.h"
#include "colstash/records/declare.h"
#include "colstash/records/hierarchies.h"
#include "colstash/records/numbers.h"
#include "colstash/records/optionals.h"
#include "colstash/records/record_range.h"
#include "colstash/records/storable.h"
#include "colstash/records/strings.h"
#include "colstash/records/structs.h"
#include "colstash/records/variants.h"
#include "colstash/vectors.h"

namespace colstash {

/// How records of type T are stored. A class hierarchy gains its subclasses as they are written.
template <class T>
Schema schema_of() {
  return detail::finish_schema(detail::CheckedCodec<T>::describe());
}

/// The options of a scan that reads records stored as `stored`, for a RecordRange<T>. Only the
/// subclasses that `stored` names are read, so it must have all of its alternatives.
template <class T>
ScanOptions record_scan_options(const Schema& stored, const Filter& filter = {}) {
  return detail::record_scan_options(detail::CheckedCodec<T>::describe(), stored, filter);
}

/// The options of a scan that reads one column of `stored`, for a ColumnRange<T>. Records that are
/// plain values have one column, named "value".
template <class T>
ScanOptions column_scan_options(const Schema& stored, std::string_view name,
                                const Filter& filter = {}) {
  std::string alternative;
  if constexpr (detail::CheckedCodec<T>::kStorable) {
    alternative = detail::alternative_name<T>();
  }
  return detail::column_scan_options(detail::CheckedCodec<T>::describe(), alternative, stored, name,
                                     filter);
}

template <class T>
RecordRange<T> Block::records(const Filter& filter) const {
  return RecordRange<T>(scan(record_scan_options<T>(schema(), filter)));
}

template <class T>
ColumnRange<T> Block::column(std::string_view name, const Filter& filter) const {
  return ColumnRange<T>(scan(column_scan_options<T>(schema(), name, filter)));
}

namespace detail {

/// Its address stands for T. It is not const, so that no linker merges two of them.
template <class T>
inline char type_token = 0;

template <class T>
[[gnu::cold, gnu::noinline]] void admit_record_type(Staging& staging) {
  check_writable(CheckedCodec<T>::describe(), staging);
  staging.record_type = &type_token<T>;
}

/// Throws ErrorCode::type_mismatch unless a T fits the staged columns.
template <class T>
[[gnu::always_inline]] inline void require_record_type(Staging& staging) {
  if (staging.record_type != &type_token<T>) [[unlikely]] {
    admit_record_type<T>(staging);
  }
}

}  // namespace detail

template <class T>
inline bool BlockWriter::append(const T& record) {
  detail::require_record_type<T>(*staging_);
  return detail::Stager(*this).stage(1, [&record](Column& root, std::size_t /*count*/) {
    detail::CheckedCodec<T>::write(root, record);
  }) != 0;
}

}  // namespace colstash
