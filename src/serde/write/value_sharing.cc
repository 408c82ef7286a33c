#include "serde/write/value_sharing.h"

#include <algorithm>
#include <map>
#include <optional>

#include "serde/block/sharing_notes.h"
#include "serde/encodings/cost.h"
#include "serde/encodings/strings/distinct.h"
#include "serde/encodings/strings/string_list.h"

namespace colstash::detail {
namespace {

using strings::kShortestShared;
using strings::SharedCodes;

constexpr std::uint64_t kKiB = 1024;
constexpr std::uint64_t kMiB = 1024 * kKiB;

// The segments that a chunk uses decode to at most this many times the text of the largest chunk,
// or to kLeastReach. That bounds what a reader holds, and what a slice copies.
constexpr std::uint64_t kReachInChunks = 8;
constexpr std::uint64_t kLeastReach = 4 * kMiB;
// Small segments compress worse, and large ones bring more that a chunk has no use for.
constexpr std::uint64_t kSmallestSegment = 64 * kKiB;
constexpr std::uint64_t kLargestSegment = 2 * kMiB;
// Once one in so many of a chunk's long values recurs, the others are expected to.
constexpr std::size_t kRecurringOneIn = 8;

// Text is taken to encode to this share of its size, since that is not known until afterwards.
constexpr double kEncodedShare = 0.25;
constexpr double kNanosecondsPerStream = 2000;
constexpr double kNanosecondsPerValue = 4;
constexpr double kNanosecondsToCopyByte = 0.1;
constexpr double kNanosecondsToDecodeByte = 0.3;

bool pays(std::uint64_t saved_text, double nanoseconds) {
  return static_cast<double>(saved_text) * kEncodedShare > Estimate{0, nanoseconds}.toll();
}

std::uint64_t text_below(const Column& column) {
  std::uint64_t text =
      column.layout() == Layout::bytes && column.size() != 0 ? column.offsets().back() : 0;
  for (const Column& child : column.children()) {
    text += text_below(child);
  }
  return text;
}

}  // namespace

// Decides, for one column of one chunk, which long values are shared and where they are.
class ValueSharing::ColumnPlan {
 public:
  ColumnPlan(ValueSharing& sharing, const Strings& strings, std::uint64_t number,
             EncodingHistory& history, const Chunk& chunk)
      : sharing_(sharing),
        strings_(strings),
        number_(number),
        history_(history),
        chunk_(chunk),
        long_values_(sharing.reservation_),
        distinct_(sharing.reservation_),
        entries_(sharing.reservation_) {}

  std::optional<SharedCodes> make() {
    if (!is_worth_sharing(glance(), text_size()) || !find_entries()) {
      return std::nullopt;
    }
    keep_within_reach();
    const std::uint64_t saved = size_of(
        [&](const Entry& entry) { return entry.place || (entry.recurs && !chunk_.is_last); });
    const std::uint64_t others = short_text_ + size_of([](const Entry&) { return true; }) - saved;
    if (!is_worth_sharing(saved, others)) {
      return std::nullopt;
    }
    if (!chunk_.is_last) {
      store_new_entries();
    }
    return number_entries();
  }

 private:
  struct LongValue {
    std::uint32_t row;
    bool seen;
  };
  /// A distinct long value.
  struct Entry {
    Fingerprint fingerprint;
    std::uint32_t row;
    std::uint32_t size;
    bool recurs;
    std::optional<ValuePlace> place;
  };

  std::uint64_t text_size() const { return strings_.offsets[strings_.count]; }
  std::span<Entry> entries() { return {entries_.data<Entry>(), entries_.size() / sizeof(Entry)}; }

  template <class Test>
  std::uint64_t size_of(Test test) {
    std::uint64_t size = 0;
    for (const Entry& entry : entries()) {
      size += test(entry) ? entry.size : 0;
    }
    return size;
  }

  // Every value gets a code, and those that stay in the chunk are copied once more.
  bool is_worth_sharing(std::uint64_t saved_text, std::uint64_t other_text) const {
    return pays(saved_text, kNanosecondsPerStream +
                                kNanosecondsPerValue * static_cast<double>(strings_.count) +
                                kNanosecondsToCopyByte * static_cast<double>(other_text));
  }

  // Lists the long values, and returns the size of those that seem to have come before. For a
  // column that does not repeat, this is all that is done.
  std::uint64_t glance() {
    SeenValues seen_values(chunk_.notes != nullptr ? chunk_.notes->seen.buffer : sharing_.seen_,
                           std::clamp(sharing_.largest_text_ / 8, kKiB, kMiB));
    std::uint64_t seen_text = 0;
    for (std::uint32_t row = 0; row < strings_.count; ++row) {
      const std::string_view value = strings_[row];
      if (value.size() < kShortestShared) {
        short_text_ += value.size();
        continue;
      }
      const bool seen = seen_values.add(number_, value);
      long_values_.push(LongValue{row, seen});
      seen_text += seen ? value.size() : 0;
    }
    return seen_text;
  }

  bool find_entries() {
    const std::span<const LongValue> values = long_values_.view<LongValue>();
    strings::StringList list(sharing_.reservation_);
    strings::write_even_ends(sizeof(Fingerprint), values.size(), 0, list.extend(values.size()));
    auto* fingerprints = list.bytes().extend<Fingerprint>(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      fingerprints[i] = fingerprint(std::as_bytes(std::span(strings_[values[i].row])));
      fingerprints[i][0] += number_;
    }
    if (!distinct_.find(list.view())) {
      return false;
    }
    entries_.reserve(distinct_.firsts().size() * sizeof(Entry));
    for (const std::uint32_t first : distinct_.firsts()) {
      const std::uint32_t row = values[first].row;
      const std::optional<ValuePlace> place = sharing_.stored_.find(fingerprints[first]);
      entries_.push(Entry{fingerprints[first], row,
                          static_cast<std::uint32_t>(strings_[row].size()), place.has_value(),
                          place});
    }
    for (std::size_t i = 0; i < values.size(); ++i) {
      entries()[distinct_.codes()[i]].recurs |= values[i].seen;
    }
    return true;
  }

  // If the entries lie in too many segments, keeps those of which they are the largest share.
  void keep_within_reach() {
    struct Use {
      std::uint64_t size = 0;
      std::uint64_t used = 0;
      bool kept = false;
    };
    std::map<std::uint32_t, Use> uses;
    for (const Entry& entry : entries()) {
      if (entry.place) {
        uses[entry.place->segment].used += entry.size;
      }
    }
    std::uint64_t total = 0;
    std::multimap<std::uint64_t, Use*, std::greater<>> by_share;
    for (auto& [segment, use] : uses) {
      use.size = chunk_.footer.dictionary(segment).decoded_bytes;
      total += use.size;
      by_share.emplace((use.used << 16) / use.size, &use);
    }
    // The columns of a chunk divide its reach among them.
    const std::uint64_t reach = std::max(kReachInChunks * sharing_.largest_text_, kLeastReach);
    auto left = static_cast<std::uint64_t>(__uint128_t{reach} * text_size() / sharing_.chunk_text_);
    if (total <= left) {
      return;
    }
    // A reader may have to decode these again for this chunk.
    for (const auto& [share, use] : by_share) {
      use->kept = use->size <= left &&
                  pays(use->used, kNanosecondsToDecodeByte * static_cast<double>(use->size));
      left -= use->kept ? use->size : 0;
    }
    for (Entry& entry : entries()) {
      if (entry.place && !uses[entry.place->segment].kept) {
        entry.place.reset();
      }
    }
  }

  void store_new_entries() {
    const auto recurring =
        static_cast<std::size_t>(std::ranges::count_if(entries(), &Entry::recurs));
    const bool all = recurring * kRecurringOneIn >= entries().size();
    Buffer list(sharing_.reservation_);
    for (Entry& entry : entries()) {
      if (!entry.place && (entry.recurs || all)) {
        list.push(&entry);
      }
    }
    std::span<Entry* const> rest = list.view<Entry*>();
    const std::uint64_t chunk = sharing_.largest_text_;
    rest =
        rest.first(sharing_.stored_.make_room(rest.size(), std::max(2 * chunk, kLeastReach / 16)));

    const std::uint64_t most = std::clamp(chunk / 4, kSmallestSegment, kLargestSegment);
    while (!rest.empty()) {
      std::size_t count = 1;
      for (std::uint64_t size = rest[0]->size;
           count < rest.size() && size + rest[count]->size <= most; ++count) {
        size += rest[count]->size;
      }
      store_segment(rest.first(count));
      rest = rest.subspan(count);
    }
  }

  void store_segment(std::span<Entry* const> members) {
    Buffer numbers(sharing_.reservation_);
    strings::StringList copy(sharing_.reservation_);
    Strings values{};
    if (members.size() == 1) {  // which may be too large to copy
      numbers.push(std::array<std::uint32_t, 2>{0, members[0]->size});
      values = {numbers.data<std::uint32_t>(), strings_[members[0]->row].data(), 1};
    } else {
      std::ranges::transform(members, numbers.extend<std::uint32_t>(members.size()), &Entry::row);
      values = copy.select(strings_, numbers.view<std::uint32_t>());
    }
    const auto id = static_cast<std::uint32_t>(chunk_.write_segment(values, history_));
    for (std::uint32_t position = 0; position < members.size(); ++position) {
      members[position]->place = {id, position};
      sharing_.stored_.put(members[position]->fingerprint, {id, position});
    }
  }

  std::optional<SharedCodes> number_entries() {
    std::map<std::uint32_t, std::uint32_t> first_codes;  // by segment
    for (const Entry& entry : entries()) {
      if (entry.place) {
        first_codes.try_emplace(entry.place->segment);
      }
    }
    if (first_codes.empty()) {
      return std::nullopt;
    }
    SharedCodes shared{{}, Buffer(sharing_.reservation_)};
    std::uint64_t next = 1;
    for (auto& [segment, first] : first_codes) {
      shared.segments.push_back(segment);
      first = static_cast<std::uint32_t>(next);
      next += chunk_.footer.dictionary(segment).rows;
    }
    const std::span<const strings::Code> numbers = distinct_.codes();
    std::ranges::transform(numbers, shared.codes.extend<std::uint32_t>(numbers.size()),
                           [&](strings::Code number) {
                             const std::optional<ValuePlace>& place = entries()[number].place;
                             return place ? first_codes[place->segment] + place->position : 0;
                           });
    return shared;
  }

  ValueSharing& sharing_;
  const Strings& strings_;
  std::uint64_t number_;
  EncodingHistory& history_;  // of the column's segments
  const Chunk& chunk_;
  Buffer long_values_;
  std::uint64_t short_text_ = 0;
  strings::Distinct distinct_;  // gives each long value the number of its entry
  Buffer entries_;
};

void ValueSharing::share(const Column& root, FieldHistory& fields, const Chunk& chunk) {
  if (!chunk.is_last || chunk.footer.rows() != 0) {
    chunk_text_ = text_below(root);
    largest_text_ = std::max(largest_text_, chunk_text_);
    share_below(root, fields, 1, chunk);
  }
}

// Columns are told apart by their numbers, so that reading one loads no other's values.
void ValueSharing::share_below(const Column& column, FieldHistory& field, std::uint64_t number,
                               const Chunk& chunk) {
  field.children.resize(column.children().size());
  for (std::size_t i = 0; i < column.children().size(); ++i) {
    share_below(column.child(i), field.children[i], (number + i + 1) * 0x9E3779B97F4A7C15, chunk);
  }
  if (column.layout() != Layout::bytes || text_below(column) < kShortestShared) {
    return;
  }
  // Null rows are empty, so they can be taken for short values.
  const Strings values{column.offsets().data(), reinterpret_cast<const char*>(column.data()),
                       column.size()};
  if (strings::length_range(values).longest < kShortestShared) {
    return;
  }
  ColumnPlan plan(*this, values, number, field.shared_segments, chunk);
  if (std::optional<SharedCodes> codes = plan.make()) {
    chunk.segments.insert(chunk.segments.end(), codes->segments.begin(), codes->segments.end());
    field.shared = std::make_shared<SharedCodes>(*std::move(codes));
  }
}

void forget_shared_codes(FieldHistory& fields) noexcept {
  fields.shared.reset();
  std::ranges::for_each(fields.children, forget_shared_codes);
}

void ValueSharing::reset() noexcept {
  seen_.reset();
  stored_.reset();
}

}  // namespace colstash::detail
