// Moving the rows of an Arrow batch into a writer, a slice at a time.
#pragma once

#include <cstddef>
#include <memory>

#include "colstash/block_writer.h"
#include "serde/arrow/array_view.h"
#include "serde/arrow/dictionary_import.h"

namespace colstash::detail {

/// Stages the first of `rows`, and as many more as suit the chunk. Returns their count, or 0 if the
/// writer is full. `owner` is as for DictionaryStager::stage().
std::size_t append_slice(const ArrayView& batch, const std::shared_ptr<const void>& owner,
                         Range rows, DictionaryStager& dictionaries, BlockWriter& writer);

}  // namespace colstash::detail
