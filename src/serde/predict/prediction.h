// Opens the streams of a node, whose cores may be predicted from the other fields of its record.
#pragma once

#include <memory>

#include "serde/encodings/numbers/substitute.h"
#include "serde/predict/core_stream.h"

namespace colstash::detail::predict {

/// Holds the decoder of a core that is predicted, or shared with predictions, until the stream
/// around it is opened.
class Prediction {
 public:
  Prediction(const Node& node, Side side, const DecodeOptions& options);
  Prediction(const Prediction&) = delete;
  Prediction& operator=(const Prediction&) = delete;

  /// With which to open that stream of the node, once.
  const DecodeOptions& options() const { return options_; }

 private:
  DecodeOptions options_;
  mutable Substitute substitute_{};  // opening takes its decoder
};

/// The node must have a null mask.
std::unique_ptr<NumberDecoder> open_null_mask(const Node& node, const DecodeOptions& options);

/// Replaces `flags` with a byte for each row of the node: 0 if it is null, and otherwise 1.
void read_validity(const Node& node, const DecodeOptions& options, Buffer& flags);

}  // namespace colstash::detail::predict
