#include "serde/predict/siblings.h"

#include <utility>

#include "memory/float_state.h"
#include "serde/encodings/numbers/float_kernels.h"
#include "serde/predict/prediction.h"
#include "serde/predict/row_kernels.h"
#include "serde/predict/shared_sources.h"
#include "serde/predict/stretch.h"

namespace colstash::detail::predict {
namespace {

using namespace numbers;

constexpr NumberType kKey = unsigned_type(sizeof(std::uint16_t));
constexpr NumberType kInteger = signed_type(sizeof(std::int64_t));

// Passes tiles of a core through `convert(lanes, out)`, which may make them wider or narrower.
template <class Convert>
class ConvertingDecoder final : public StretchDecoder {
 public:
  ConvertingDecoder(const CoreStream& core, std::unique_ptr<NumberDecoder> lanes, NumberType type,
                    Convert convert)
      : StretchDecoder({type, core.shape.count}, core.shape.type.width),
        core_type_(core.shape.type),
        core_(std::move(lanes)),
        convert_(convert) {}

  std::string describe() const override { return core_->describe(); }

 private:
  void decode(const Rows& rows, void* out) override {
    Tile tile;
    rows.fetch(*core_, tile.data());
    convert_(Numbers{core_type_, tile.data(), rows.size()}, out);
  }

  NumberType core_type_;
  std::unique_ptr<NumberDecoder> core_;
  Convert convert_;
};

template <class Convert>
std::unique_ptr<NumberDecoder> converted(const CoreStream& core,
                                         std::unique_ptr<NumberDecoder> lanes, NumberType type,
                                         Convert convert) {
  return std::make_unique<ConvertingDecoder<Convert>>(core, std::move(lanes), type, convert);
}

void to_integers(const Numbers& lanes, std::uint64_t base, void* out) {
  const std::uint64_t flip = order_flip(lanes.type);
  row_kernels(lanes.type.width)
      .to_integers(lanes.values, lanes.count, flip, base + flip, static_cast<std::uint64_t*>(out));
}

// For a node whose rows all count, whatever its nulls.
Node without_nulls(const Node& node) {
  return {.field = node.field, .rows = node.rows};
}

SharedValidity rows_of(const Node& node, const DecodeOptions& options) {
  if (node.nulls == 0) {
    return nullptr;
  }
  auto flags = std::make_shared<Buffer>(options.scratch);
  read_validity(node, options, *flags);
  return flags;
}

}  // namespace

Siblings::Siblings(const Node& node, Side side, const DecodeOptions& options)
    : node_(node), side_(side), options_(options) {}

Node Siblings::field(std::size_t index) const {
  require_sound(node_.record != nullptr && index < node_.record->size(),
                "a column is predicted from one that its record lacks");
  if (!last_field_ || last_field_->first != index) {
    Node node = node_.record->at(index);
    require_sound(node.rows == node_.rows, "the fields of a record differ in length");
    node.record = nullptr;
    last_field_ = {index, std::move(node)};
  }
  return last_field_->second;
}

CoreStream Siblings::core(StreamName stream, Reach reach) const {
  const std::optional<CoreStream> found = find_core(field(stream.field), stream.side, reach);
  require_sound(found.has_value(), "a column is predicted from one that has no numbers");
  return *found;
}

std::string Siblings::name(StreamName stream) const {
  return (stream.side == Side::nulls ? "nulls of " : "") + field(stream.field).field->name;
}

std::unique_ptr<NumberDecoder> Siblings::open(const Key& key) {
  const auto to_keys = [key](const Numbers& lanes, void* out) {
    row_kernels(lanes.type.width)
        .to_keys(lanes.values, lanes.count, key.low, key.count, static_cast<std::uint16_t*>(out));
  };
  const CoreStream source = core(key.stream, Reach::codes);
  return aligned(key.stream, converted(source, open(source), kKey, to_keys), kKey);
}

std::unique_ptr<NumberDecoder> Siblings::open(const Operand& operand) {
  const CoreStream source = core(operand.stream, operand.reach);
  const NumberType type = source.shape.type;
  const bool rounds = is_floating(type) && operand.reach == Reach::quantities;
  require_sound(!rounds || (type.width >= sizeof(float) &&
                            operand.places <= float_kernels(type.width).max_exponent),
                "a column is predicted from floats that cannot be rounded");
  const auto convert = [operand, rounds](const Numbers& lanes, void* out) {
    if (!rounds) {
      return to_integers(lanes, operand.base, out);
    }
    const std::size_t width = lanes.type.width;
    Tile digits;
    with_standard_floats([&] {
      float_kernels(width).to_digits(lanes.values, lanes.count, operand.places, digits.data());
    });
    to_integers({signed_type(width), digits.data(), lanes.count}, operand.base, out);
  };
  return aligned(operand.stream, converted(source, open(source), kInteger, convert), kInteger);
}

std::unique_ptr<NumberDecoder> Siblings::open(const CoreStream& source) const {
  const bool shared = node_.sources != nullptr && SharedSources::suits(source, options_);
  return shared ? node_.sources->open(source, options_) : source.open(options_);
}

std::unique_ptr<NumberDecoder> Siblings::aligned(StreamName stream,
                                                 std::unique_ptr<NumberDecoder> source,
                                                 NumberType type) {
  const Node named = field(stream.field);
  const Node theirs = stream.side == Side::nulls ? without_nulls(named) : named;
  const Node ours = side_ == Side::nulls ? without_nulls(node_) : node_;
  if (theirs.nulls == 0 && ours.nulls == 0) {
    return source;
  }
  if (!own_rows_) {
    own_rows_ = rows_of(ours, options_);
  }
  return align(std::move(source), rows_of(theirs, options_), own_rows_, {type, ours.valid_rows()},
               options_.scratch);
}

}  // namespace colstash::detail::predict
