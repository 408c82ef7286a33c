#include "blockstore/jobs/stage_items.h"

#include <utility>

#include "blockstore/jobs/digest.h"
#include "blockstore/jobs/input_files.h"

namespace colstash::detail {

StageItems::StageItems(const std::vector<StageItem>& items, const std::string& skipped,
                       const CallWatch& watch) {
  std::vector<std::uint64_t> hashes;
  for (const StageItem& item : items) {
    watch.check();
    Digest digest;
    digest.add(item.key);
    for (const std::string& text : item.paths) {
      std::uint64_t files = kNoFile;
      if (std::optional<std::string> path = possible_path(text)) {
        files = file_digest(*path, skipped).value_or(kNoFile);
        files_.insert({Source::Kind::nested_file, std::move(*path), {files}});
      }
      digest.add(files);
    }
    hashes.push_back(digest.value());
  }
  number(hashes);
}

// A partition is read with the types of the whole dataset. Those of an empty block depend on
// timing.
StageItems::StageItems(const DatasetRead& over) {
  std::vector<std::uint64_t> hashes(over.partitions());
  over.core().workers().run(
      hashes.size(), over.watch(), [&](std::size_t partition, const CallWatch& watch) {
        const std::shared_ptr<const Pin> pin = over.pin(partition, Access::copy, watch);
        hashes[partition] = pin->footer().rows() != 0 ? pin->footer().checksum() : 0;
      });
  const std::uint64_t types = digest_of_types(over.schema(true));
  types_ = types;
  for (std::uint64_t& hash : hashes) {
    hash = Digest().add(types).add(hash).value();
  }
  number(hashes);
}

std::optional<std::size_t> StageItems::position_of(std::uint64_t number) const {
  const auto found = positions_.find(number);
  return found == positions_.end() ? std::nullopt : std::optional(found->second);
}

void StageItems::number(const std::vector<std::uint64_t>& hashes) {
  std::unordered_map<std::uint64_t, std::uint64_t> seen;
  for (const std::uint64_t hash : hashes) {
    numbers_.push_back(Digest().add(hash).add(seen[hash]++).value());
    positions_.emplace(numbers_.back(), numbers_.size() - 1);
  }
}

}  // namespace colstash::detail
