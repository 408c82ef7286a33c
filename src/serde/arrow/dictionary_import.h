// Keeping a writer's staged dictionaries equal to those of the batch being appended.
#pragma once

#include <memory>
#include <vector>

#include "colstash/block_writer.h"
#include "serde/arrow/array_view.h"

namespace colstash::detail {

/// Remembers where each staged dictionary came from. A batch whose dictionary lies in the same
/// buffers as the last one's then costs nothing, however many entries it has.
class DictionaryStager {
 public:
  /// Stages the dictionaries of `batch`, ending the chunk if any has changed. Returns false if the
  /// writer is full. `owner` keeps the batch's buffers from being reused, and is held until another
  /// batch is staged; it may be null if the batch outlives the stager.
  [[nodiscard]] bool stage(const ArrayView& batch, const std::shared_ptr<const void>& owner,
                           BlockWriter& writer);

 private:
  struct Origin {
    const ArrowArray* array = nullptr;
    std::shared_ptr<const void> owner;
    std::weak_ptr<const Column> entries;  // weak, since it is charged to a writer that may end
  };

  std::vector<Origin> origins_;  // in the order of the schema
};

}  // namespace colstash::detail
