// The few best of many candidates.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace colstash::detail::predict {

class Shortlist {
 public:
  struct Entry {
    std::size_t candidate;
    float score;
  };

  /// It takes only scores above `least`.
  Shortlist(std::size_t length, float least) : length_(length), bar_(least) {}

  bool would_take(float score) const { return score > bar_; }
  /// Of equal scores, the first to be offered stays ahead.
  void add(std::size_t candidate, float score) {
    const auto place = std::ranges::upper_bound(entries_, score, std::greater(), &Entry::score);
    entries_.insert(place, {candidate, score});
    if (entries_.size() >= length_) {
      entries_.resize(length_);
      bar_ = entries_.back().score;
    }
  }
  /// Best first.
  const std::vector<Entry>& entries() const { return entries_; }

 private:
  std::size_t length_;
  float bar_;
  std::vector<Entry> entries_;
};

}  // namespace colstash::detail::predict
