// Finds, from a sample, the keys that fix a stream's values or narrow them down.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "serde/predict/diversity.h"
#include "serde/predict/relation.h"
#include "serde/predict/row_sample.h"
#include "serde/predict/search_kernels.h"
#include "serde/predict/shortlist.h"

namespace colstash::detail::predict {

/// Rows that have the same key should have the same value. So it picks such pairs of rows for each
/// key, sees which streams agree in them, and estimates the cost of only the most promising.
class MappingSearch {
 public:
  /// Among the fields from `first` up to `end`.
  MappingSearch(RecordFields& fields, std::size_t first, std::size_t end, Reservation* scratch);

  std::optional<Relation> propose(StreamName name, const Roles& roles);

 private:
  struct Variable {
    StreamName name;
    std::size_t count;  // in the stream
    double bytes;       // of its core, as it is stored now
    double key_range;   // how many keys it would give
    Diversity diversity;
    Buffer codes;  // a uint16 for each row of the sample: 0 for null, and then as they appear
    std::vector<RowPair> pairs{};  // none unless it can be a key
    Shortlist keys{4, 0};

    double bytes_per_entry() const;
  };

  // A variable that is large enough to gain from a key: by how much at most, and at what prices.
  struct Target {
    std::uint32_t variable;
    float room;
    float room_with_ranks;
    float bytes_per_surprise;
    float bytes_per_entry;
  };

  void add(const Node& field, StreamName name, RowSample& sample);
  void fill_table();
  std::vector<Target> find_targets() const;
  void shortlist(std::size_t key, std::span<const Target> targets);
  std::optional<std::size_t> second_key(const Variable& target, const Variable& first,
                                        const Roles& roles) const;
  Relation estimate(const Variable& target, std::span<const Variable* const> keys) const;

  Reservation* scratch_;
  std::size_t rows_;
  std::size_t sampled_;
  std::size_t most_pairs_;
  std::vector<Variable> variables_;  // in order of their names
  Buffer table_;                     // a byte for each of them, for each row of the sample
};

}  // namespace colstash::detail::predict
