// Dictionary: each distinct value once, and a code for each row.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

#include "serde/encodings/numbers.h"
#include "serde/encodings/numbers/matcher.h"
#include "serde/encodings/strings/bounds.h"
#include "serde/encodings/strings/choose.h"
#include "serde/encodings/strings/distinct.h"
#include "serde/encodings/strings/entry_order.h"
#include "serde/encodings/strings/entry_table.h"
#include "serde/encodings/strings/range_decoder.h"
#include "serde/encodings/strings/sample.h"

namespace colstash::detail::strings {
namespace {

constexpr NumberType kCodeType{NumberType::Kind::unsigned_integer, sizeof(Code)};
constexpr double kNanosecondsPerValue = 1.5;
// The entries are compressed as the values would be, so some must recur for codes to pay.
constexpr double kMostDistinct = 0.75;
constexpr IdSet kForEntries = IdSet::all_but({Id::dictionary});

class DictionaryDecoder final : public StringDecoder {
 public:
  DictionaryDecoder(ByteReader& payload, std::size_t count, const DecodeOptions& options)
      : count_(count),
        entry_count_(payload.varint()),
        entries_(options.scratch),
        tile_(options.scratch) {
    require_sound(entry_count_ <= std::min(count, kMaxEntries),
                  "a dictionary has too many entries");
    codes_ = open_numbers(payload, kCodeType, count, options);
    stored_entries_ = open_strings(payload, entry_count_, options);
    if (options.untrusted) {
      check(options);
    }
  }

  void read(std::size_t begin, std::size_t count, std::uint32_t* ends, Buffer& bytes) override {
    for_each_tile(count, [&](std::size_t done, std::size_t size) {
      append(read_codes(begin + done, size), ends + done, bytes);
    });
  }

  void gather(Positions positions, std::uint32_t* ends, Buffer& bytes) override {
    for_each_tile(positions.size(), [&](std::size_t done, std::size_t size) {
      Code* codes = tile_.renew<Code>(size);
      codes_->gather(positions.subspan(done, size), codes);
      append(tile_.view<Code>(), ends + done, bytes);
    });
  }

  void match(const StringPredicate& predicate, std::uint8_t* out) override {
    Buffer scratch(tile_.reservation());
    auto* matches = scratch.extend<std::uint8_t>(entry_count_);
    match_strings(entries(), predicate, matches);
    if (const auto ranges = numbers::few_ranges({matches, entry_count_})) {
      if (ranges->empty()) {
        std::memset(out, 0, count_);
      } else {
        codes_->match(*ranges, out);
      }
    } else {
      for_each_tile(count_, [&](std::size_t begin, std::size_t size) {
        std::ranges::transform(read_codes(begin, size), out + begin,
                               [matches](Code code) { return matches[code]; });
      });
    }
  }

  std::optional<CodedStrings> coded() override { return CodedStrings{entries(), codes_.get()}; }

  std::string describe() const override {
    return message(kDictionary.name, "(", stored_entries_->describe(), ", ", codes_->describe(),
                   ")");
  }

 private:
  Strings entries() {
    if (!has_all_entries_) {
      entries_.read(*stored_entries_, 0, entry_count_);
      has_all_entries_ = true;
    }
    return entries_.view();
  }

  EntryTable& table() {
    if (!table_) {
      table_.emplace(entries(), count_, tile_.reservation());
    }
    return *table_;
  }

  // A few rows are not worth decoding every entry for.
  void append(std::span<const Code> codes, std::uint32_t* ends, Buffer& bytes) {
    constexpr std::size_t kEntriesPerLookUp = 64;
    looked_up_ += codes.size();
    if (has_all_entries_ || looked_up_ * kEntriesPerLookUp >= entry_count_) {
      table().append(codes, ends, bytes);
      return;
    }
    std::vector<std::uint32_t> used(codes.begin(), codes.end());
    std::ranges::sort(used);
    used.erase(std::unique(used.begin(), used.end()), used.end());
    std::vector<std::uint32_t> places(codes.size());
    std::ranges::transform(codes, places.begin(), [&](Code code) {
      return static_cast<std::uint32_t>(std::ranges::lower_bound(used, code) - used.begin());
    });
    entries_.clear();
    stored_entries_->gather(used, entries_.extend(used.size()), entries_.bytes());
    append_selected(entries_.view(), Positions(places), ends, bytes);
  }

  std::span<const Code> read_codes(std::size_t begin, std::size_t count) {
    codes_->read(begin, count, tile_.renew<Code>(count));
    return tile_.view<Code>();
  }

  void check(const DecodeOptions& options) {
    const Strings known = entries();
    std::uint64_t total = 0;
    for_each_tile(count_, [&](std::size_t begin, std::size_t size) {
      for (const Code code : read_codes(begin, size)) {
        require_sound(code < known.count, "a code is not in its dictionary of strings");
        total += known[code].size();
      }
      require_text_fits(total, options);
    });
  }

  std::size_t count_;
  std::uint64_t entry_count_;
  std::unique_ptr<NumberDecoder> codes_;
  std::unique_ptr<StringDecoder> stored_entries_;
  StringList entries_;
  bool has_all_entries_ = false;
  std::optional<EntryTable> table_;
  std::size_t looked_up_ = 0;
  Buffer tile_;
};

struct Census {
  double entries = 0;
  double text_bytes = 0;
};

// Distinct values compress far less than values that recur, so they are judged by themselves.
Estimate entries_cost(const Strings& picked, Positions firsts, Census all, Reservation* scratch) {
  constexpr double kLittleText = 1024;
  if (all.text_bytes < kLittleText) {
    return {kStreamOverhead + all.entries + all.text_bytes};
  }
  const auto wanted = static_cast<double>(Sample::probe_size(all.entries, all.text_bytes));
  const auto count = static_cast<std::size_t>(wanted * all.entries / all.text_bytes) + 1;
  StringList list(scratch);
  const Strings entries = list.select(picked, firsts.first(std::min(count, firsts.size())));
  Sample sample(entries, scratch);
  return least_text_cost(sample.near(), sample.near(),
                         {all.entries, all.text_bytes, sample.packed_lengths(all.entries)});
}

// Extrapolates from the values that `picked` holds once and twice (Chao and Lin's estimator for
// sampling without replacement).
Census census(const Strings& picked, Distinct& distinct, double count, Reservation* scratch) {
  const std::span<const std::uint32_t> firsts = distinct.firsts();
  Buffer tally(scratch);
  auto* times = tally.extend<std::uint32_t>(firsts.size());
  std::fill_n(times, firsts.size(), 0);
  for (const Code code : distinct.codes()) {
    ++times[code];
  }
  Census seen;
  Census once;
  double twice = 0;
  for (std::size_t code = 0; code < firsts.size(); ++code) {
    const auto length = static_cast<double>(picked[firsts[code]].size());
    seen = {seen.entries + 1, seen.text_bytes + length};
    if (times[code] == 1) {
      once = {once.entries + 1, once.text_bytes + length};
    }
    twice += times[code] == 2 ? 1 : 0;
  }
  const double share = static_cast<double>(picked.count) / count;
  if (once.entries == 0 || share == 1) {
    return seen;
  }
  const double unseen_each = once.entries / (2 * twice + once.entries * share / (1 - share));
  return Census{seen.entries + once.entries * unseen_each,
                seen.text_bytes + once.text_bytes * unseen_each};
}

std::optional<Estimate> estimate(Sample& sample) {
  constexpr std::size_t kFewestPicks = 256;
  constexpr std::size_t kMostPicks = 2048;
  const Strings& strings = sample.strings();
  if (strings.count < 2 || sample.text_bytes() > kMostTextToCopy) {
    return std::nullopt;
  }
  const std::size_t picks =
      std::min(strings.count, std::clamp(strings.count / 32, kFewestPicks, kMostPicks));
  Buffer positions(sample.scratch());
  positions.reserve(picks * sizeof(std::uint32_t));
  std::size_t changes = 1;
  for (std::size_t pick = 0; pick < picks; ++pick) {
    const std::size_t i = spread(pick, picks, strings.count);
    positions.push(static_cast<std::uint32_t>(i));
    changes += i > 0 && strings[i] != strings[i - 1] ? 1 : 0;
  }
  StringList copies(sample.scratch());
  const Strings picked =
      picks == strings.count ? strings : copies.select(strings, positions.view<std::uint32_t>());
  Distinct distinct(sample.scratch());
  if (!distinct.find(picked)) {
    return std::nullopt;
  }
  const Census found = census(picked, distinct, sample.count(), sample.scratch());
  // Picks that lie far apart cannot see runs, but there is at most one entry for each run.
  const double runs = sample.count() * static_cast<double>(changes) / static_cast<double>(picks);
  const double entries = std::min(found.entries, runs);
  const Census all{entries, found.text_bytes * entries / found.entries};
  if (entries > kMaxEntries || all.text_bytes > kMostDistinct * sample.text_bytes()) {
    return std::nullopt;
  }
  sample.note_distinct_values(entries);
  const double code_bits = std::log2(entries + 1);
  const double code_bytes = std::min(sample.count() * code_bits, runs * (code_bits + 8)) / 8;
  return Estimate{kStreamOverhead + code_bytes, sample.count() * kNanosecondsPerValue} +
         entries_cost(picked, distinct.firsts(), all, sample.scratch());
}

// Where a few values are common and the rest rare, a census misses most of the rest.
bool is_mostly_distinct(const Strings& strings, Positions firsts) {
  std::size_t text = 0;
  for (const std::uint32_t first : firsts) {
    text += strings[first].size();
  }
  return static_cast<double>(text) > kMostDistinct * static_cast<double>(text_size(strings));
}

bool encode(Attempt& attempt, Buffer& out) {
  const Strings& strings = attempt.strings;
  StringList entries(attempt.scratch);
  {
    Distinct distinct(attempt.scratch);
    if (text_size(strings) > kMostTextToCopy || !distinct.find(strings)) {
      return false;
    }
    if (std::isfinite(attempt.byte_limit) && is_mostly_distinct(strings, distinct.firsts())) {
      return false;
    }
    const Buffer positions = order_entries(strings, distinct, attempt.scratch);
    write_varint(out, distinct.firsts().size());
    encode_numbers({kCodeType, distinct.codes().data(), strings.count}, attempt.inner(0), out);
    entries.select(strings, positions.view<std::uint32_t>());
  }
  attempt.bounds =
      write_strings(entries.view(), kForEntries, attempt.inner(1), out, /*are_entries=*/true);
  if (!attempt.bounds) {
    attempt.bounds = bounds_of(entries.view());
  }
  return true;
}

}  // namespace

const Encoding kDictionary{Id::dictionary, "dictionary", estimate, encode,
                           open_as<DictionaryDecoder>};

}  // namespace colstash::detail::strings
