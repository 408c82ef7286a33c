// A decoder that was opened ahead of the streams around it: see DecodeOptions.
#pragma once

#include <memory>
#include <utility>

#include "serde/encodings/numbers/encoding.h"

namespace colstash::detail {

struct Substitute {
  numbers::Shape shape;
  std::unique_ptr<NumberDecoder> decoder;

  std::unique_ptr<NumberDecoder> take(numbers::Shape wanted) {
    require_sound(decoder && wanted.count == shape.count && wanted.type.width == shape.type.width,
                  "a predicted stream is in the wrong place");
    return std::move(decoder);
  }
};

}  // namespace colstash::detail
