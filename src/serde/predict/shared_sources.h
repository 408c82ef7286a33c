// A source is wanted at the same rows by each column that is predicted from it, and often for
// itself. Whichever comes first decodes those rows, and the others copy them.
#pragma once

#include <cstddef>
#include <memory>
#include <unordered_map>
#include <unordered_set>

#include "serde/predict/core_stream.h"

namespace colstash::detail::predict {

/// For the fields of one record in one chunk. It must outlive the decoders that it opens.
class SharedSources {
 public:
  void add(const Field& source) { fields_.insert(&source); }
  bool has(const Field& field) const { return fields_.contains(&field); }
  bool empty() const { return fields_.empty(); }

  /// Not if the core is as quick to gather as to copy, or if it must be opened to be checked.
  static bool suits(const CoreStream& core, const DecodeOptions& options);

  /// The core itself is opened only once it is asked for something that no other has decoded.
  std::unique_ptr<NumberDecoder> open(const CoreStream& core, const DecodeOptions& options);

  /// Drops what has been gathered, before other rows are.
  void forget();

 private:
  class Decoder;

  struct Gathered {
    explicit Gathered(Reservation* scratch) : positions(scratch), values(scratch), all(scratch) {}
    Buffer positions;  // which ascend
    Buffer values;
    Buffer all;  // every lane, once a scan has begun; forget() leaves it
  };

  std::unordered_set<const Field*> fields_;
  std::unordered_map<const std::byte*, Gathered> gathered_;  // by the place of the core
};

}  // namespace colstash::detail::predict
