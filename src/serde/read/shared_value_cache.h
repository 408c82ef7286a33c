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
  SharedValues(std::uint64_t segment, Memory memory)
      : id(segment), reservation(std::move(memory), Reservation::OnRefusal::overdraw) {}

  std::uint64_t id;
  Reservation reservation;
  strings::StringList list{&reservation};
};

/// For one block, and any number of threads. Beyond what readers hold, it keeps at most 64 MiB or
/// an eighth of the memory limit, and drops the least recently used first.
class SharedValueCache {
 public:
  using Pointer = std::shared_ptr<const SharedValues>;

  /// Null if they are not at hand.
  Pointer find(std::uint64_t id);
  /// Returns them, or the same values if another thread has added those meanwhile.
  Pointer add(Pointer values);

 private:
  std::mutex mutex_;
  std::list<Pointer> by_use_;  // the latest last
  std::unordered_map<std::uint64_t, std::list<Pointer>::iterator> by_id_;
  std::uint64_t bytes_ = 0;
};

}  // namespace colstash::detail
