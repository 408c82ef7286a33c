// Shared prefix (front coding): each value as a count of bytes taken from the one before, and
// the rest.
#include <algorithm>
#include <array>
#include <bit>

#include "serde/encodings/numbers.h"
#include "serde/encodings/strings/choose.h"
#include "serde/encodings/strings/prefix_kernels.h"
#include "serde/encodings/strings/range_decoder.h"
#include "serde/encodings/strings/sample.h"
#include "serde/encodings/strings/words.h"

namespace colstash::detail::strings {
namespace {

// The first value of each group this long shares nothing, so that reading can begin there.
constexpr std::size_t kGroup = 128;
static_assert(kTile % kGroup == 0);

constexpr double kNanosecondsPerValue = 4.5;
constexpr double kNanosecondsPerTextByte = 0.08;

constexpr IdSet kForSuffixes =
    IdSet::all_but({Id::shared_prefix, Id::dictionary, Id::number_template});

class SharedPrefixDecoder final : public RangeDecoder {
 public:
  SharedPrefixDecoder(ByteReader& payload, std::size_t count, const DecodeOptions& options)
      : RangeDecoder(count, options.scratch),
        prefixes_(open_numbers(payload, kUint32, count, options)),
        suffixes_(open_strings(payload, count, options)),
        tile_prefixes_(options.scratch),
        tile_suffixes_(options.scratch),
        group_(options.scratch) {
    if (options.untrusted) {
      check(options);
    }
  }

  void read(std::size_t begin, std::size_t count, std::uint32_t* ends, Buffer& bytes) override {
    const std::size_t skipped = begin % kGroup;
    const std::size_t head = skipped == 0 ? 0 : std::min(count, kGroup - skipped);
    if (head != 0) {
      append_range(group_at(begin - skipped, skipped + head), skipped, head, ends, bytes);
    }
    for_each_tile(count - head, [&](std::size_t done, std::size_t size) {
      read_groups(begin + head + done, size, ends + head + done, bytes);
    });
  }

  std::size_t least_text_size() override {
    NumberSum shared;
    prefixes_->add_to(shared);
    auto* suffixes = dynamic_cast<RangeDecoder*>(suffixes_.get());
    return shared.integer.narrow<std::uint64_t>() +
           (suffixes != nullptr ? suffixes->least_text_size() : 0);
  }

  std::string describe() const override {
    return message(kSharedPrefix.name, "(", prefixes_->describe(), ", ", suffixes_->describe(),
                   ")");
  }

 private:
  struct Parts {
    const std::uint32_t* prefixes;
    Strings suffixes;
  };

  Parts read_parts(std::size_t begin, std::size_t count) {
    auto* prefixes = tile_prefixes_.renew<std::uint32_t>(count);
    prefixes_->read(begin, count, prefixes);
    // The suffixes follow a stand-in, because joining reads before each.
    static constexpr std::array<char, kBeforeSuffixes> kStandIn{};
    tile_suffixes_.clear();
    tile_suffixes_.push({kStandIn.data(), kStandIn.size()});
    suffixes_->read(begin, count, tile_suffixes_.extend(count), tile_suffixes_.bytes());
    const Strings all = tile_suffixes_.view();
    return {prefixes, {all.offsets + 1, all.bytes, count}};
  }

  void check(const DecodeOptions& options) {
    std::uint64_t total = 0;
    for_each_tile(count(), [&](std::size_t begin, std::size_t size) {
      const auto [prefixes, suffixes] = read_parts(begin, size);
      std::uint64_t length = 0;
      for (std::size_t i = 0; i < size; ++i) {
        require_sound(prefixes[i] <= (i % kGroup == 0 ? 0 : length),
                      "a shared prefix is longer than the string before it");
        length = prefixes[i] + suffixes[i].size();
        total += length;
      }
      require_text_fits(total, options);
    });
  }

  // Has at least the first `wanted` values. A second visit suggests that all will be.
  Strings group_at(std::size_t begin, std::size_t wanted) {
    if (group_begin_ != begin || group_.count() < wanted) {
      const std::size_t size = group_begin_ == begin ? std::min(kGroup, count() - begin) : wanted;
      group_begin_.reset();
      group_.clear();
      read_groups(begin, size, group_.extend(size), group_.bytes());
      group_begin_ = begin;
    }
    return group_.view();
  }

  void read_groups(std::size_t begin, std::size_t count, std::uint32_t* ends, Buffer& bytes) {
    const auto [prefixes, suffixes] = read_parts(begin, count);
    join_prefixes(prefixes, suffixes, ends, bytes);
  }

  std::unique_ptr<NumberDecoder> prefixes_;
  std::unique_ptr<StringDecoder> suffixes_;
  Buffer tile_prefixes_;
  StringList tile_suffixes_;
  StringList group_;  // The last that a read began in the middle of.
  std::optional<std::size_t> group_begin_;
};

std::size_t shared_length(std::string_view previous, std::string_view value) {
  const std::size_t most = std::min(previous.size(), value.size());
  for (std::size_t at = 0; at < most; at += kWord) {
    const std::uint64_t difference =
        load<std::uint64_t>(previous.data() + at) ^ load<std::uint64_t>(value.data() + at);
    if (difference != 0) {
      return std::min(most, at + static_cast<std::size_t>(std::countr_zero(difference)) / 8);
    }
  }
  return most;
}

std::size_t prefix_of(const Strings& strings, std::size_t i) {
  return i % kGroup == 0 ? 0 : shared_length(strings[i - 1], strings[i]);
}

// Writes the prefixes of the values, and puts the rest of each in `suffixes`.
void split(const Strings strings, std::uint32_t* prefixes, StringList& suffixes) {
  std::size_t shared = 0;
  for (std::size_t i = 0; i < strings.count; ++i) {
    prefixes[i] = static_cast<std::uint32_t>(prefix_of(strings, i));
    shared += prefixes[i];
  }
  std::uint32_t* ends = suffixes.extend(strings.count);
  char* text = suffixes.bytes().extend<char>(text_size(strings) - shared);
  std::size_t end = 0;
  for (std::size_t i = 0; i < strings.count; ++i) {
    const std::size_t length = strings[i].size() - prefixes[i];
    copy_blocks(text + end, strings[i].data() + prefixes[i], length);
    end += length;
    ends[i] = static_cast<std::uint32_t>(end);
  }
}

// What even distant values share would compress to almost nothing in any case.
bool neighbours_share_more(const Strings& strings) {
  constexpr std::size_t kPicks = 64;
  const std::size_t picks = std::min(kPicks, strings.count);
  std::size_t shared = 0;
  std::size_t common = 0;
  for (std::size_t pick = 0; pick < picks; ++pick) {
    const std::size_t i = spread(pick, picks, strings.count);
    const std::size_t distant = spread((pick + picks / 2) % picks, picks, strings.count);
    const std::size_t length = prefix_of(strings, i);
    shared += length;
    common += std::min(length, shared_length(strings[distant], strings[i]));
  }
  const std::size_t least_each = 1 + text_size(strings) / strings.count / 16;
  return shared >= picks * least_each + common * 3 / 4;
}

// Cuts the values that the sample probes, so that both ways are judged by the same text.
std::optional<Estimate> estimate(Sample& sample) {
  const Strings& strings = sample.strings();
  if (sample.text_bytes() > kMostTextToCopy || !neighbours_share_more(strings)) {
    return std::nullopt;
  }
  std::array<std::uint32_t, 256> prefixes{};
  double values = 0;
  const auto suffix_of = [&](std::size_t i) {
    const std::size_t prefix = prefix_of(strings, i);
    ++prefixes[prefix % prefixes.size()];
    ++values;
    return strings[i].substr(prefix);
  };
  const Matches near = sample.near(suffix_of);
  TextSize rest = sample.size();
  rest.bytes *= near.seen / sample.near().seen;
  const Matches far = rest.bytes < kLeastTextForTokens ? Matches{} : sample.far(suffix_of);
  return Estimate{kStreamOverhead + sample.count() * entropy_bytes(prefixes) / values,
                  sample.count() * kNanosecondsPerValue +
                      sample.text_bytes() * kNanosecondsPerTextByte} +
         least_text_cost(near, far, rest);
}

bool encode(Attempt& attempt, Buffer& out) {
  const Strings strings = attempt.strings;
  if (text_size(strings) > kMostTextToCopy) {
    return false;
  }
  Buffer prefixes(attempt.scratch);
  StringList suffixes(attempt.scratch);
  split(strings, prefixes.extend<std::uint32_t>(strings.count), suffixes);
  encode_numbers({kUint32, prefixes.data(), strings.count}, attempt.inner(0), out);
  prefixes.reset();
  write_strings(suffixes.view(), kForSuffixes, attempt.inner(1), out, attempt.are_entries);
  return true;
}

}  // namespace

const Encoding kSharedPrefix{Id::shared_prefix, "shared_prefix", estimate, encode,
                             open_as<SharedPrefixDecoder>};

}  // namespace colstash::detail::strings
