#include "serde/predict/prediction.h"

#include <cstring>

#include "serde/column/nulls.h"
#include "serde/predict/formula.h"
#include "serde/predict/mapped.h"
#include "serde/predict/shared_sources.h"

namespace colstash::detail::predict {

Prediction::Prediction(const Node& node, Side side, const DecodeOptions& options)
    : options_(options) {
  const std::optional<CoreStream> core =
      node.record == nullptr ? std::nullopt : find_core(node, side, Reach::codes);
  if (!core) {
    return;
  }
  const Stream stream = core->stream();
  const numbers::Id id{stream.encoding};
  if (id == numbers::Id::mapped || id == numbers::Id::formula) {
    Siblings siblings(node, side, options);
    ByteReader payload(stream.payload);
    const auto open = id == numbers::Id::mapped ? open_mapped : open_formula;
    substitute_ = {core->shape, open(payload, core->shape, siblings)};
    require_sound(payload.rest().empty(), "a stream of numbers has bytes left over");
  } else if (side == Side::values && node.sources != nullptr && node.sources->has(*node.field) &&
             SharedSources::suits(*core, options)) {
    substitute_ = {core->shape, node.sources->open(*core, options)};
  } else {
    return;
  }
  options_.substitute_for = stream.payload.data();
  options_.substitute = &substitute_;
}

std::unique_ptr<NumberDecoder> open_null_mask(const Node& node, const DecodeOptions& options) {
  ByteReader reader(node.null_mask);
  return open_numbers(reader, kUint8, node.rows, Prediction(node, Side::nulls, options).options());
}

void read_validity(const Node& node, const DecodeOptions& options, Buffer& flags) {
  auto* bytes = flags.renew<std::uint8_t>(node.rows);
  if (node.null_mask.empty()) {
    std::memset(bytes, node.nulls == 0 ? 1 : 0, node.rows);
    return;
  }
  open_null_mask(node, options)->read(0, node.rows, bytes);
  const Validity validity(bytes, node.rows);
  require_sound(
      !options.untrusted || (are_flags(validity) && count_valid(validity) == node.valid_rows()),
      "a null mask disagrees with its count of nulls");
}

}  // namespace colstash::detail::predict
