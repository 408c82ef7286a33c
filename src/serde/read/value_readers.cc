// Readers of the layouts that have no child nodes: numbers, strings and dictionary indices.
#include <algorithm>

#include "serde/column/column_filling.h"
#include "serde/column/column_rows.h"
#include "serde/column/keys.h"
#include "serde/read/node_reader.h"
#include "serde/schema/types.h"

namespace colstash::detail {
namespace {

class FixedReader : public NodeReader {
 public:
  FixedReader(const Field& stored, const Node& node, SegmentReader& segment)
      : NodeReader(node, segment), type_(number_type(stored)), decoder_(open_values(type_)) {
    if (segment.untrusted() && stored.type == Type::boolean && decoder_) {
      Buffer flags(segment.scratch());
      decoder_->read(0, node.valid_rows(), flags.extend(node.valid_rows()));
      require_sound(are_flags(flags.view<std::uint8_t>()), "a boolean is neither 0 nor 1");
    }
  }

  /// Switches from wide integers to those of 64 bits, if that is how they are stored.
  bool narrow() {
    NumberDecoder* words = decoder_ ? decoder_->as_int64() : nullptr;
    if (words != nullptr) {
      decoder_ = std::shared_ptr<NumberDecoder>(decoder_, words);
      type_.width = sizeof(std::int64_t);
    }
    return words != nullptr;
  }

  bool add_to(NumberSum& sum, std::uint64_t& values) override {
    if (decoder_) {
      decoder_->add_to(sum);
    }
    values += node().valid_rows();
    return true;
  }

 protected:
  void read_values(const Rows& rows, const Rows& values, Column& out) override {
    const std::size_t bytes = rows.size() * type_.width;
    const bool whole_range = !values.empty() && values.is_range() && values.size() == rows.size();
    if (whole_range && decoder_->lend() != nullptr && segment().may_lend(bytes)) {
      buffers_of(out).values.clear();
      buffers_of(out).lent =
          static_cast<const std::byte*>(decoder_->lend()) + values[0] * type_.width;
      return;
    }
    std::byte* target = buffers_of(out).values.renew(bytes);
    if (decoder_) {
      values.fetch(*decoder_, target);
    }
    if (values.size() != rows.size()) {
      spread_values(target, type_.width, out.validity(), values.size());
    }
  }

  bool match_values(const Predicate& predicate, std::uint8_t* out) override {
    decoder_->match(predicate.numbers(), out);
    return true;
  }

 private:
  NumberType type_;
  std::shared_ptr<NumberDecoder> decoder_;
};

class DictionaryReader final : public FixedReader {
 public:
  DictionaryReader(const ReadPlan& plan, const Node& node, SegmentReader& segment)
      : FixedReader(*plan.stored, node, segment), entries_plan_(plan.children[0]) {}

  // Indices are not the values: an entry may even be null.
  bool match(const Predicate& /*predicate*/, std::uint8_t* /*out*/) override { return false; }
  bool add_to(NumberSum& /*sum*/, std::uint64_t& /*values*/) override { return false; }

 private:
  void read_values(const Rows& rows, const Rows& values, Column& out) override {
    FixedReader::read_values(rows, values, out);
    set_dictionary(out, segment().dictionary(entries_plan_, node().word));
    if (segment().untrusted() && !values.empty()) {
      // Null rows hold 0. A negative index, taken as unsigned, is above what its type allows.
      const Int256 highest_allowed = all_keys(number_type(out.field())).high;
      set_size(out, rows.size());
      with_dictionary_indices(out, [&](auto indices) {
        const std::uint64_t highest = std::ranges::max(indices);
        require_sound(highest < out.dictionary()->size() && highest <= highest_allowed,
                      "an index points outside its dictionary");
      });
    }
  }

  const ReadPlan& entries_plan_;
};

class BytesReader final : public NodeReader {
 public:
  BytesReader(const Node& node, SegmentReader& segment)
      : NodeReader(node, segment),
        decoder_(node.valid_rows() == 0 ? nullptr : segment.strings_of(node)) {}

 private:
  void read_values(const Rows& rows, const Rows& values, Column& out) override {
    auto* offsets = buffers_of(out).offsets.renew<std::uint32_t>(rows.size() + 1);
    offsets[0] = 0;
    Buffer& bytes = buffers_of(out).values;
    bytes.clear();
    bytes.reserve(likely_bytes(values.size()));
    if (values.is_range() && !values.empty()) {
      decoder_->read(values[0], values.size(), offsets + 1, bytes);
    } else if (!values.empty()) {
      decoder_->gather(values.list(), offsets + 1, bytes);
    }
    if (values.size() != rows.size()) {
      spread_ends(offsets + 1, out.validity(), values.size());
    }
  }

  // A little more than their share of the text, because growing would copy them all.
  std::size_t likely_bytes(std::size_t values) const {
    const std::uint64_t share = values == 0 ? 0 : node().word * values / node().valid_rows();
    return std::min(node().word, share + share / 16);
  }

  bool match_values(const Predicate& predicate, std::uint8_t* out) override {
    decoder_->match(predicate.strings(), out);
    return true;
  }

  std::shared_ptr<StringDecoder> decoder_;
};

}  // namespace

std::unique_ptr<ColumnReader> open_fixed(const ReadPlan& plan, const Node& node,
                                         SegmentReader& segment) {
  return std::make_unique<FixedReader>(*plan.stored, node, segment);
}

std::unique_ptr<ColumnReader> open_as_decimal64(const ReadPlan& plan, const Node& node,
                                                SegmentReader& segment) {
  const Field& stored = *plan.stored;
  const Field& wanted = *plan.wanted;
  if (stored.type != Type::decimal128 || wanted.type != Type::decimal64 ||
      stored.scale != wanted.scale || stored.precision > wanted.precision) {
    return nullptr;
  }
  auto reader = std::make_unique<FixedReader>(stored, node, segment);
  return reader->narrow() ? std::move(reader) : nullptr;
}

std::unique_ptr<ColumnReader> open_dictionary(const ReadPlan& plan, const Node& node,
                                              SegmentReader& segment) {
  return std::make_unique<DictionaryReader>(plan, node, segment);
}

std::unique_ptr<ColumnReader> open_bytes(const Node& node, SegmentReader& segment) {
  return std::make_unique<BytesReader>(node, segment);
}

}  // namespace colstash::detail
