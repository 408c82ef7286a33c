// A dataset that is being made.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "blockstore/core/store_core.h"
#include "colstash/dataset.h"
#include "serde/column/internals.h"

namespace colstash::detail {

/// Owns a dataset that has no name yet, and retires it unless it is published.
class Draft {
 public:
  /// Throws ErrorCode::already_exists if the name is taken and `options` do not say to replace.
  Draft(std::shared_ptr<StoreCore> core, std::string name, DatasetOptions options,
        std::size_t partitions, std::shared_ptr<const Recipe> recipe);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();

  BlockAddress address(std::size_t partition) const {
    return {{dataset_->name, partition}, dataset_};
  }
  /// A scan that is opened on this finishes even if the draft is destroyed.
  Dataset unpublished() const { return Internals::make<Dataset>(core_, dataset_); }
  Dataset publish();
  /// Instead of publish(). See Catalog::append().
  bool append_to(const DatasetPointer& dataset, Addition addition);

 private:
  std::shared_ptr<StoreCore> core_;
  DatasetPointer dataset_;
  bool published_ = false;
};

/// Throws ErrorCode::invalid_argument if the name is empty or too long, or the level is unknown.
void check_name_and_level(std::string_view name, Level level);
/// Throws ErrorCode::limit_exceeded if a function is to compute more partitions than can be listed.
void check_partitions(std::string_view name, std::size_t partitions);

}  // namespace colstash::detail
