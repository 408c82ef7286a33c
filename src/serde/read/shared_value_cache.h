// The segments of shared values that a scan has decoded, kept for the chunks to come.
#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "colstash/detail/reservation.h"
#include "serde/encodings/strings/string_list.h"

namespace colstash::detail {

/// One segment's values. They are charged for as long as anyone holds them.
struct SharedValues {
  SharedValues(std::uint64_t segment, std::uint64_t decoded, Memory memory)
      : id(segment),
        bytes(decoded),
        reservation(std::move(memory), Reservation::OnRefusal::overdraw) {}

  std::uint64_t id;
  std::uint64_t bytes;
  Reservation reservation;
  strings::StringList list{&reservation};
};

/// For one block, and any number of threads. It keeps at most 64 MiB or an eighth of the memory
/// limit. It drops the least recently used first, but none that a reader holds.
class SharedValueCache {
 public:
  using Pointer = std::shared_ptr<const SharedValues>;

  /// Null if they are not at hand.
  Pointer find(std::uint64_t id);
  /// An empty list with `bytes` reserved, to fill and add(). Null if the cache or the budget has no
  /// room for it.
  std::shared_ptr<SharedValues> make_room(std::uint64_t id, std::uint64_t bytes, Memory memory);
  /// Returns them, or the same values if another thread has added those meanwhile.
  Pointer add(Pointer values);

  /// Adds to the cost of fetching from a segment since it was last kept, and returns the total.
  std::uint64_t spend(std::uint64_t id, std::uint64_t cost);
  bool is_validated(std::uint64_t id);
  void note_validated(std::uint64_t id);

 private:
  struct Notes {
    std::uint64_t spent = 0;
    bool validated = false;
  };

  bool shrink_to(std::uint64_t bytes);

  std::mutex mutex_;
  std::unordered_map<std::uint64_t, Notes> notes_;
  std::list<Pointer> by_use_;  // the latest last
  std::unordered_map<std::uint64_t, std::list<Pointer>::iterator> by_id_;
  std::uint64_t bytes_ = 0;
};

}  // namespace colstash::detail
