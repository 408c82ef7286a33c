// Rows of a shuffle that are in memory, and not yet in order.
#pragma once

#include <cstdint>
#include <vector>

#include "blockstore/batches/decoded_rows.h"

namespace colstash::detail {

struct Pile {
  /// What it takes to note where a row goes, and to put it there.
  static constexpr std::uint64_t kBytesToPlace = 20;

  /// Calls `use` with each row and its place.
  template <class Use>
  void for_each_row(const Use& use) const {
    const std::uint64_t* place = places.data();
    for (std::uint32_t source = 0; source < sources.size(); ++source) {
      for (std::uint32_t row = 0; row < sources[source].batch.size(); ++row) {
        use(Pick{source, row}, *place++);
      }
    }
  }

  std::vector<DecodedRows> sources{};
  /// Where each of their rows goes, counted from the start of what is being gathered.
  std::vector<std::uint64_t> places{};
  std::uint64_t bytes = 0;      ///< Of the rows, with the values that blocks lend.
  std::uint64_t own_bytes = 0;  ///< What it occupies.
};

}  // namespace colstash::detail
