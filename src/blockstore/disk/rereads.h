// Whether what is validated of a file is worth remembering.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "serde/block/block_data.h"
#include "serde/block/validation_record.h"

namespace colstash::detail {

/// For one file. Any thread may use it.
class Rereads {
 public:
  Rereads(Origin origin, std::uint64_t footer_checksum)
      : record_(origin == Origin::outside ? std::make_shared<ValidationRecord>(footer_checksum)
                                          : nullptr) {}

  /// For an opening of the file. Null the first time, which may well be the last.
  std::shared_ptr<ValidationRecord> record() const {
    return opened_.exchange(true) ? record_ : nullptr;
  }

 private:
  const std::shared_ptr<ValidationRecord> record_;
  mutable std::atomic<bool> opened_ = false;
};

}  // namespace colstash::detail
