#include "blockstore/cache/part_keeper.h"

#include <algorithm>

namespace colstash::detail {

void PartKeeper::offer(const BlockData& file, std::span<const Part> parts, const std::byte* bytes) {
  const auto previous_use = [&](const Part& part) {
    return pinned_.column_reads[ColumnReads::slot_of(part.column)];
  };
  while (!parts.empty()) {
    const std::uint64_t previous = previous_use(parts[0]);
    std::size_t count = 0;
    for (; count < parts.size() && previous_use(parts[count]) == previous; ++count) {
      columns_from_file_ |= 1U << ColumnReads::slot_of(parts[count].column);
    }
    const std::uint64_t size = total_size(parts.first(count));
    if (previous <= refused_) {
      passed_bytes_ += size;
    } else if (!keep(file, parts.first(count), bytes, previous)) {
      passed_bytes_ += size;
      refused_ = previous;
    }
    parts = parts.subspan(count);
    bytes += size;
  }
}

bool PartKeeper::keep(const BlockData& file, std::span<const Part> parts, const std::byte* bytes,
                      std::uint64_t previous_use) {
  std::shared_ptr<KeptParts> kept = kept_parts();
  const std::uint64_t cost = KeptParts::cost_of(parts) + (kept ? 0 : file.footer().bytes().size());
  return storage_.evictor().promote(cost, {.previous_use = previous_use}, [&] {
    if (!kept) {
      kept = storage_.cache().share_parts(
          pinned_, std::make_shared<KeptParts>(file, storage_.block_memory()));
      const std::lock_guard lock(mutex_);
      made_ = made_ ? made_ : kept;
    }
    kept->add(parts, bytes);
  });
}

std::shared_ptr<KeptParts> PartKeeper::kept_parts() {
  const std::lock_guard lock(mutex_);
  return pinned_.parts ? pinned_.parts : made_;
}

NarrowRead PartKeeper::finish(std::uint64_t used_bytes) {
  made_.reset();
  return {.used_in_memory = used_bytes - std::min(used_bytes, passed_bytes_.load()),
          .columns_from_file = columns_from_file_,
          .refused = refused_};
}

}  // namespace colstash::detail
