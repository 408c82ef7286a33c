// A stream that is decoded into memory only where it is wanted.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "serde/encodings/numbers/derived.h"

namespace colstash::detail::numbers {

/// Decodes each frame at most once. A long stream's decoder ends when nothing is left to decode.
class LazyLanes {
 public:
  /// With a count of 0, `decoder` may be null.
  LazyLanes(std::unique_ptr<NumberDecoder> decoder, Shape shape, Reservation* scratch);

  std::size_t count() const { return count_; }
  bool complete() const { return missing_ == 0; }
  /// Fetching more scattered lanes than this is no quicker than decoding them all.
  std::size_t few() const;
  Reservation* scratch() const { return lanes_.buffer.reservation(); }
  std::string describe() const { return decoder_ ? decoder_->describe() : description_; }

  /// Returns the place of lane 0. Those from `begin` up to `end` are then valid, and stay so.
  const void* need(std::size_t begin, std::size_t end) {
    if (!complete()) {
      decode_missing(begin, end);
    }
    return lanes_.data();
  }
  Numbers all() { return {lanes_.type, need(0, count_), count_}; }

  /// As NumberDecoder::match(). It keeps nothing of a long stream.
  void match(const NumberPredicate& predicate, std::uint8_t* out);

  /// Writes the lanes at up to kPickBatch indices, which never descend. It decodes no others,
  /// unless the `expected` number of such indices is worth decoding them all for.
  void pick(Positions indices, std::size_t expected, void* out);

 private:
  void decode_missing(std::size_t begin, std::size_t end);
  void decode_frames(std::size_t first, std::size_t end);
  void finish();

  std::unique_ptr<NumberDecoder> decoder_;
  std::size_t count_;
  OwnedLanes lanes_;
  std::vector<bool> decoded_;  // for each frame
  std::size_t missing_;        // frames
  std::string description_;    // once the decoder has ended
};

/// The next derived stream.
inline LazyLanes open_lazily(ByteReader& reader, Shape shape, const DecodeOptions& options) {
  return {open_derived(reader, shape, options), shape, options.scratch};
}

}  // namespace colstash::detail::numbers
