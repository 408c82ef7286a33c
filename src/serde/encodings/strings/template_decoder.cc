#include "serde/encodings/strings/template_decoder.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>

#include "serde/encodings/numbers.h"
#include "serde/encodings/strings/encoding.h"
#include "serde/encodings/strings/range_decoder.h"
#include "serde/encodings/strings/template_followers.h"

namespace colstash::detail::strings {
namespace {

// Puts the exceptions back among the followers.
class TemplateDecoder final : public RangeDecoder {
 public:
  TemplateDecoder(ByteReader& payload, std::size_t count, const DecodeOptions& options)
      : RangeDecoder(count, options.scratch), positions_(options.scratch), pool_(options.scratch) {
    const std::uint64_t exceptions = payload.varint();
    require_sound(exceptions < count, "every string is an exception to its template");
    DecodeOptions for_exceptions = options;
    followers_ = open_followers(payload, count - exceptions, for_exceptions);
    if (exceptions == 0) {
      return;
    }
    const auto stored_positions = open_numbers(payload, kUint32, exceptions, options);
    stored_positions->read(0, exceptions, positions_.extend<std::uint32_t>(exceptions));
    exceptions_ = open_strings(payload, exceptions, for_exceptions);
    if (options.untrusted) {
      require_sound(
          std::ranges::adjacent_find(positions(), std::greater_equal<>()) == positions().end() &&
              positions().back() < count,
          "the exceptions to a template are out of order or range");
    }
  }

  void read(std::size_t begin, std::size_t count, std::uint32_t* ends, Buffer& bytes) override {
    for_each_tile(count, [&](std::size_t done, std::size_t size) {
      read_tile(begin + done, size, ends + done, bytes);
    });
  }

  void gather(Positions wanted, std::uint32_t* ends, Buffer& bytes) override {
    if (exceptions_) {
      RangeDecoder::gather(wanted, ends, bytes);
    } else {
      followers_->gather(wanted, ends, bytes);
    }
  }

  void match(const StringPredicate& predicate, std::uint8_t* out) override {
    followers_->match(predicate, out);
    if (!exceptions_) {
      return;
    }
    Buffer scratch(positions_.reservation());
    auto* matches = scratch.extend<std::uint8_t>(positions().size());
    exceptions_->match(predicate, matches);
    // From the back, each stretch of followers moves up by the exceptions before it.
    std::size_t end = count();
    for (std::size_t before = positions().size(); before > 0; --before) {
      const std::size_t position = positions()[before - 1];
      std::memmove(out + position + 1, out + position + 1 - before, end - position - 1);
      out[position] = matches[before - 1];
      end = position;
    }
  }

  std::optional<CodedStrings> coded() override {
    return exceptions_ ? std::nullopt : followers_->coded();
  }

  std::string describe() const override {
    return message(kTemplate.name, "(", followers_->describe(),
                   exceptions_ ? ", " + exceptions_->describe() : "", ")");
  }

 private:
  Positions positions() const { return positions_.view<std::uint32_t>(); }

  std::size_t exceptions_before(std::size_t position) const {
    return static_cast<std::size_t>(std::ranges::lower_bound(positions(), position) -
                                    positions().begin());
  }

  void read_tile(std::size_t begin, std::size_t count, std::uint32_t* ends, Buffer& bytes) {
    const std::size_t skipped = exceptions_before(begin);
    const Positions odd = positions().subspan(skipped, exceptions_before(begin + count) - skipped);
    if (odd.empty()) {
      followers_->read(begin - skipped, count, ends, bytes);
      return;
    }
    pool_.read(*exceptions_, skipped, odd.size());
    followers_->read(begin - skipped, count - odd.size(), pool_.extend(count - odd.size()),
                     pool_.bytes());
    // Copying a stretch takes about as long as copying this many strings one by one.
    constexpr std::size_t kShortestStretch = 8;
    if (odd.size() * kShortestStretch < count) {
      append_stretches(begin, count, odd, ends, bytes);
      return;
    }
    std::array<std::uint32_t, kTile> order;
    std::size_t seen = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const bool is_odd = seen < odd.size() && odd[seen] == begin + i;
      order[i] = static_cast<std::uint32_t>(is_odd ? seen++ : odd.size() + i - seen);
    }
    append_selected(pool_.view(), Positions(order.data(), count), ends, bytes);
  }

  void append_stretches(std::size_t begin, std::size_t count, Positions odd, std::uint32_t* ends,
                        Buffer& bytes) const {
    const Strings pool = pool_.view();
    std::size_t done = 0;
    for (std::size_t seen = 0; seen < odd.size(); ++seen) {
      const std::size_t at = odd[seen] - begin;
      append_range(pool, odd.size() + done - seen, at - done, ends + done, bytes);
      append_range(pool, seen, 1, ends + at, bytes);
      done = at + 1;
    }
    append_range(pool, done, count - done, ends + done, bytes);
  }

  std::unique_ptr<StringDecoder> followers_;
  std::unique_ptr<StringDecoder> exceptions_;  // Null if there are none.
  Buffer positions_;
  StringList pool_;  // A tile's exceptions, then its followers.
};

}  // namespace

std::unique_ptr<StringDecoder> open_template(ByteReader& payload, std::size_t count,
                                             const DecodeOptions& options) {
  return open_as<TemplateDecoder>(payload, count, options);
}

}  // namespace colstash::detail::strings
