// Telling whether two datasets hold the same rows.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

#include "colstash/dataset.h"
#include "colstash/saved.h"

namespace colstash::detail {

enum class Aspect : std::uint8_t { rows, cuts };

/// What a stage knows of a dataset that it may read.
struct Contents {
  /// Datasets for which this is equal have the same type and the same rows, in the same order.
  std::uint64_t rows = 0;
  /// A hash of how many rows each partition has.
  std::uint64_t cuts = 0;

  std::uint64_t of(Aspect aspect) const { return aspect == Aspect::rows ? rows : cuts; }
  std::strong_ordering operator<=>(const Contents& other) const = default;
};

/// The dataset as it is now, through a handle whose reads no mapped stage comes to depend on.
Dataset unheard(const Dataset& dataset);

/// A hash of a schema, without its metadata.
std::uint64_t digest_of_types(const Schema& schema);

/// From checksums alone, so the same rows give another result if they were cut or encoded in
/// another way. The blocks need only their rows and checksums.
Contents contents_of_blocks(const Schema& schema, const std::vector<SavedBlock>& blocks);

/// A hash of the checksums of a dataset's blocks, for a StageOptions::fingerprint.
std::uint64_t checksum_of(const Dataset& dataset, const Control& control);

/// From the rows, all of which it reads, and computes if they are missing.
Contents contents_of_rows(const Dataset& dataset, const Control& control);

/// Whether the dataset, whose blocks are as described, has the rows of an earlier save. It reads
/// both up to their first difference, unless their metadata tells. False if they cannot be read.
bool has_saved_rows(const Dataset& dataset, const std::vector<SavedBlock>& blocks,
                    const std::string& directory, const Manifest& saved, const Control& control);

}  // namespace colstash::detail
