// Constant: one value, stored once.
#include <algorithm>
#include <cstring>

#include "serde/encodings/strings/bounds.h"
#include "serde/encodings/strings/encoding.h"
#include "serde/encodings/strings/sample.h"
#include "serde/encodings/strings/string_list.h"

namespace colstash::detail::strings {
namespace {

class ConstantDecoder final : public StringDecoder {
 public:
  ConstantDecoder(ByteReader& payload, std::size_t count, const DecodeOptions& options)
      : value_(payload.text()), count_(count), entry_(options.scratch) {
    require_text_fits(value_.size(), options);
    require_text_fits(value_.size() * count, options);
  }

  void read(std::size_t /*begin*/, std::size_t count, std::uint32_t* ends, Buffer& bytes) override {
    append_repeated(value_, count, ends, bytes);
  }
  void gather(Positions positions, std::uint32_t* ends, Buffer& bytes) override {
    read(0, positions.size(), ends, bytes);
  }
  void match(const StringPredicate& predicate, std::uint8_t* out) override {
    std::memset(out, predicate.matches(value_) ? 1 : 0, count_);
  }
  std::optional<CodedStrings> coded() override {
    if (entry_.count() == 0) {
      entry_.push(value_);
    }
    return CodedStrings{entry_.view(), nullptr};
  }
  std::string describe() const override { return std::string(kConstant.name); }

 private:
  std::string_view value_;
  std::size_t count_;
  StringList entry_;
};

// Values of one length are all equal if their text equals itself moved by one value.
bool is_constant(const Strings& strings, LengthRange lengths) {
  return lengths.shortest == lengths.longest &&
         std::memcmp(strings.bytes, strings.bytes + lengths.longest,
                     text_size(strings) - lengths.longest) == 0;
}

std::optional<Estimate> estimate(Sample& sample) {
  // One long value is better compressed than stored once.
  constexpr std::uint32_t kLongValue = 4096;
  if ((sample.strings().count == 1 && sample.lengths().longest >= kLongValue) ||
      !is_constant(sample.strings(), sample.lengths())) {
    return std::nullopt;
  }
  return Estimate{static_cast<double>(sample.lengths().longest)};
}

bool encode(Attempt& attempt, Buffer& out) {
  const Strings& strings = attempt.strings;
  if (!is_constant(strings, length_range(strings))) {
    return false;
  }
  write_text(out, strings[0]);
  attempt.bounds = bounds_between(strings[0], strings[0]);
  return true;
}

}  // namespace

const Encoding kConstant{Id::constant, "constant", estimate, encode, open_as<ConstantDecoder>};

}  // namespace colstash::detail::strings
