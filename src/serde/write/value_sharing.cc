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
// or to kLeastReach. That bounds what a reader loads, and what a slice copies.
constexpr std::uint64_t kReachInChunks = 8;
constexpr std::uint64_t kLeastReach = 4 * kMiB;
// A segment is packed if one value costs about as much to read as all, as with `lz`. A reader
// with a limit of 32 MiB keeps this much of them decoded, and decodes the rest for every chunk.
constexpr std::uint64_t kPackedReach = 4 * kMiB;
// A column is scattered once one in so many bytes of a chunk are stored again for that reason
// alone.
constexpr std::uint64_t kScatteredOneIn = 8;
// A segment with less text than this is soon decoded, whatever its encoding.
constexpr std::uint64_t kSmallestPacked = 32 * kKiB;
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
constexpr double kNanosecondsToUnpackByte = 1.5;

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
    avoid_packed_segments();
    keep_within(std::max(kReachInChunks * sharing_.largest_text_, kLeastReach));
    const std::uint64_t saved = size_of(
        [&](const Entry& entry) { return entry.place || (entry.recurs && !chunk_.is_last); });
    const std::uint64_t others = short_text_ + size_of([](const Entry&) { return true; }) - saved;
    if (!is_worth_sharing(saved, others)) {
      return std::nullopt;
    }
    if (!chunk_.is_last) {
      store_new_entries();
      note_segments_at_hand();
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

  struct Use {
    std::uint32_t segment = 0;
    std::uint64_t size = 0;
    std::uint64_t used = 0;
  };

  // The segments that the entries lie in: first those of which they are the largest share.
  std::vector<Use> uses() {
    std::map<std::uint32_t, std::uint64_t> used;
    for (const Entry& entry : entries()) {
      if (entry.place) {
        used[entry.place->segment] += entry.size;
      }
    }
    std::vector<Use> uses;
    uses.reserve(used.size());
    for (const auto& [segment, bytes] : used) {
      uses.push_back({segment, chunk_.footer.dictionary(segment).decoded_bytes, bytes});
    }
    std::ranges::sort(uses, std::greater(), [](const Use& use) {
      return std::pair((use.used << 16) / use.size, ~use.segment);
    });
    return uses;
  }

  // The columns of a chunk divide its reach among them.
  std::uint64_t share_of(std::uint64_t reach) const {
    return static_cast<std::uint64_t>(__uint128_t{reach} * text_size() / sharing_.chunk_text_);
  }

  // The entries in these segments will be stored again.
  void give_up(const std::unordered_set<std::uint32_t>& segments) {
    for (Entry& entry : entries()) {
      if (entry.place && segments.contains(entry.place->segment)) {
        entry.place.reset();
      }
    }
  }

  static bool pays_to_read(const Use& use, double nanoseconds_per_byte) {
    return pays(use.used, nanoseconds_per_byte * static_cast<double>(use.size));
  }

  ColumnNotes& notes() { return sharing_.columns_[number_]; }
  bool is_at_hand(std::uint32_t segment) {
    return std::ranges::count(notes().at_hand, segment) != 0;
  }

  // Keeps the packed segments that a scan has at hand, and those that pay for being decoded again.
  // If that loses much, the column's values move to segments that are quick to fetch from.
  void avoid_packed_segments() {
    std::uint64_t lost = 0;
    std::unordered_set<std::uint32_t> dropped;
    for (const Use& use : uses()) {
      if (sharing_.packed_.contains(use.segment) && !is_at_hand(use.segment) &&
          !pays_to_read(use, kNanosecondsToUnpackByte)) {
        dropped.insert(use.segment);
        lost += pays_to_read(use, kNanosecondsToDecodeByte) ? use.used : 0;
      }
    }
    give_up(dropped);
    notes().is_scattered |= lost * kScatteredOneIn >= text_size();
  }

  // As a scan's cache does: it holds on to those that the chunk uses, then takes in its others, and
  // keeps older ones in any room that is left.
  void note_segments_at_hand() {
    std::vector<std::uint32_t> wanted;
    for (const Use& use : uses()) {
      if (sharing_.packed_.contains(use.segment)) {
        wanted.push_back(use.segment);
      }
    }
    std::ranges::sort(wanted, {}, [&](std::uint32_t id) { return std::pair(!is_at_hand(id), id); });
    std::vector<std::uint32_t>& at_hand = notes().at_hand;
    wanted.insert(wanted.end(), at_hand.begin(), at_hand.end());
    at_hand.clear();
    std::uint64_t left = notes().is_scattered ? 0 : share_of(kPackedReach);
    for (const std::uint32_t segment : wanted) {
      const std::uint64_t size = chunk_.footer.dictionary(segment).decoded_bytes;
      if (size <= left && !is_at_hand(segment)) {
        at_hand.push_back(segment);
        left -= size;
      }
    }
  }

  // If the entries lie in too many segments, keeps those of which they are the largest share.
  void keep_within(std::uint64_t reach) {
    const std::vector<Use> all = uses();
    std::uint64_t left = share_of(reach);
    std::uint64_t total = 0;
    for (const Use& use : all) {
      total += use.size;
    }
    if (total <= left) {
      return;
    }
    // A reader may have to load these again for this chunk.
    std::unordered_set<std::uint32_t> dropped;
    for (const Use& use : all) {
      if (use.size <= left && pays_to_read(use, kNanosecondsToDecodeByte)) {
        left -= use.size;
      } else {
        dropped.insert(use.segment);
      }
    }
    give_up(dropped);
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
    const bool may_be_packed = values.count > 1 && values.offsets[values.count] >= kSmallestPacked;
    const WrittenSegment written =
        chunk_.write_segment(values, may_be_packed && notes().is_scattered, history_);
    if (may_be_packed && !written.is_quick_to_fetch) {
      sharing_.packed_.insert(written.id);
    }
    const auto id = static_cast<std::uint32_t>(written.id);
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
  packed_.clear();
  columns_.clear();
}

}  // namespace colstash::detail
