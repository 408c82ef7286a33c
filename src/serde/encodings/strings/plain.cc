// Plain: the offsets and the text, as Arrow lays them out.
#include <algorithm>

#include "serde/encodings/strings/encoding.h"
#include "serde/encodings/strings/sample.h"
#include "serde/encodings/strings/string_list.h"

namespace colstash::detail::strings {
namespace {

std::size_t offsets_size(std::size_t count) {
  return (count + 1) * sizeof(std::uint32_t);
}

class PlainDecoder final : public StringDecoder {
 public:
  PlainDecoder(ByteReader& payload, std::size_t count, const DecodeOptions& options) {
    const auto* offsets =
        reinterpret_cast<const std::uint32_t*>(payload.take(offsets_size(count)).data());
    require_text_fits(offsets[count], options);
    strings_ = {offsets, reinterpret_cast<const char*>(payload.take(offsets[count]).data()), count};
    if (options.untrusted) {
      require_sound(offsets[0] == 0 && std::is_sorted(offsets, offsets + count + 1),
                    "the offsets of strings do not ascend from zero");
    }
  }

  void read(std::size_t begin, std::size_t count, std::uint32_t* ends, Buffer& bytes) override {
    append_range(strings_, begin, count, ends, bytes);
  }
  void gather(Positions positions, std::uint32_t* ends, Buffer& bytes) override {
    append_selected(strings_, positions, ends, bytes);
  }
  void match(const StringPredicate& predicate, std::uint8_t* out) override {
    match_strings(strings_, predicate, out);
  }
  std::string describe() const override { return std::string(kPlain.name); }

 private:
  Strings strings_{};
};

std::optional<Estimate> estimate(Sample& sample) {
  return Estimate{sample.text_bytes() + static_cast<double>(offsets_size(sample.strings().count))};
}

bool encode(Attempt& attempt, Buffer& out) {
  const Strings& strings = attempt.strings;
  out.append(strings.offsets, offsets_size(strings.count));
  append_last(out, strings.bytes, text_size(strings));
  return true;
}

}  // namespace

const Encoding kPlain{Id::plain, "plain", estimate, encode, open_as<PlainDecoder>};

}  // namespace colstash::detail::strings
