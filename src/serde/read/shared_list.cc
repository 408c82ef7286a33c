#include "serde/read/shared_list.h"

#include <algorithm>

#include "serde/block/validation_record.h"
#include "serde/encodings/strings/lz_frames.h"
#include "serde/encodings/strings/shared.h"
#include "serde/read/segment_reader.h"

namespace colstash::detail {
namespace {

using strings::StringList;

// What fetching takes beyond the values themselves, as bytes that could be decoded in that time.
constexpr std::uint64_t kCostOfOpening = std::uint64_t{64} << 10;
constexpr std::uint64_t kCostOfSeeking = 1024;

SharedValueCache& cache_of(ReadContext& context) {
  if (!context.shared_values) {
    context.shared_values = context.shared_entries ? context.shared_entries->values()
                                                   : std::make_shared<SharedValueCache>();
  }
  return *context.shared_values;
}

// A segment of shared values, which is one node of binary with no nulls.
class OpenSegment {
 public:
  OpenSegment(ReadContext& context, std::uint64_t id)
      : entry_(dictionary_entry(context.data->footer(), id)),
        reader_(context, entry_, field_),
        node_(reader_.nodes().root()) {
    require_sound(node_.rows != 0 && node_.nulls == 0, "shared values are null or missing");
    // A pass may open a segment for every chunk, so it remembers even if the block does not.
    SharedValueCache& cache = cache_of(context);
    ValidationRecord* record = context.validated.get();
    const bool check = context.untrusted() && !cache.is_validated(id) &&
                       (record == nullptr || !record->has(entry_.whole()));
    ByteReader stream(node_.values);
    decoder_ = open_strings(stream, node_.rows,
                            {.scratch = &context.scratch,
                             .untrusted = check,
                             .max_bytes = node_.word,
                             .check_frames = context.checks == Checks::everything});
    if (check) {
      cache.note_validated(id);
      if (record != nullptr) {
        record->add(entry_.whole());
      }
    }
  }

  std::uint64_t decoded_bytes() const { return entry_.decoded_bytes; }

  /// In bytes that could be decoded in the same time.
  std::uint64_t cost_of_fetching(std::size_t count) {
    const std::uint64_t seeking =
        strings::is_quick_to_fetch(node_.values) ? kCostOfSeeking : strings::kLongestLzPiece;
    const std::uint64_t loading = reader_.nodes().in_place() ? 0 : entry_.size / 2;
    return kCostOfOpening + loading + count * seeking + share_of(count);
  }

  void read_all(StringList& out) {
    std::uint32_t* ends = out.extend(node_.rows);
    out.bytes().reserve(node_.word);
    decoder_->read(0, node_.rows, ends, out.bytes());
  }

  // Run by run, since gather() is made for short values and would decode those in between.
  void read(Positions positions, StringList& out) {
    std::uint32_t* ends = out.extend(positions.size());
    const std::uint64_t share = share_of(positions.size());
    out.bytes().reserve(std::min(node_.word, share + share / 8));
    while (!positions.empty()) {
      std::size_t run = 1;
      while (run < positions.size() && positions[run] == positions[0] + run) {
        ++run;
      }
      decoder_->read(positions[0], run, ends, out.bytes());
      positions = positions.subspan(run);
      ends += run;
    }
  }

 private:
  std::uint64_t share_of(std::size_t count) const { return node_.word * count / node_.rows; }

  const Field field_{.type = Type::binary};
  const SegmentEntry entry_;
  SegmentReader reader_;
  Node node_;
  std::unique_ptr<StringDecoder> decoder_;
};

void sort_and_drop_repeats(Buffer& positions) {
  const std::span all(positions.data<std::uint32_t>(), positions.size() / sizeof(std::uint32_t));
  std::ranges::sort(all);
  positions.resize((all.size() - std::ranges::unique(all).size()) * sizeof(std::uint32_t));
}

}  // namespace

// Taking hold of what the cache has keeps it from being dropped for this chunk's other segments.
SharedList::SharedList(ByteReader& payload, ReadContext& context)
    : context_(context), cache_(cache_of(context)) {
  const Footer footer = context.data->footer();
  for (const std::uint64_t id : strings::read_shared_segments(payload)) {
    const SegmentEntry entry = dictionary_entry(footer, id);
    require_sound(entry.rows <= limits::kValueSize - end_ &&
                      entry.rows <= entry.decoded_bytes / sizeof(std::uint32_t),
                  "a column has too many shared values");
    segments_.push_back(
        {id, end_, cache_.find(id), Buffer(&context.scratch), StringList(&context.scratch)});
    end_ += static_cast<std::uint32_t>(entry.rows);
  }
}

SharedList::Segment& SharedList::segment_of(std::uint32_t code) {
  return *(std::ranges::upper_bound(segments_, code, {}, &Segment::first) - 1);
}

void SharedList::fetch(std::span<const std::uint32_t> codes, std::uint64_t most_bytes) {
  if (std::ranges::all_of(segments_, [](const Segment& s) { return s.whole != nullptr; })) {
    return;
  }
  for (Segment& segment : segments_) {
    segment.positions.clear();
    segment.fetched.clear();
  }
  for (const std::uint32_t code : codes) {
    if (code < end_) {
      if (Segment& segment = segment_of(code); !segment.whole) {
        segment.positions.push(code - segment.first);
      }
    }
  }
  std::uint64_t bytes = 0;
  for (Segment& segment : segments_) {
    if (!segment.positions.empty()) {
      fetch_from(segment);
      bytes += segment.fetched.bytes().size();
      require_sound(bytes <= most_bytes, "strings decode to more bytes than their column holds");
    }
  }
}

// A segment is decoded whole once fetching from it has cost as much, if there is room to keep it.
void SharedList::fetch_from(Segment& segment) {
  segment.whole = cache_.find(segment.id);  // another thread may have decoded it by now
  if (segment.whole) {
    return;
  }
  sort_and_drop_repeats(segment.positions);
  const Positions positions = segment.positions.view<std::uint32_t>();
  ++openings_;
  OpenSegment open(context_, segment.id);
  if (cache_.spend(segment.id, open.cost_of_fetching(positions.size())) >= open.decoded_bytes()) {
    if (auto values = cache_.make_room(segment.id, open.decoded_bytes(), context_.data->memory())) {
      open.read_all(values->list);
      values->reservation.trim();
      segment.whole = cache_.add(std::move(values));
      return;
    }
  }
  open.read(positions, segment.fetched);
}

std::string_view SharedList::at(std::uint32_t code) {
  const Segment& segment = segment_of(code);
  const std::uint32_t position = code - segment.first;
  if (segment.whole) {
    return segment.whole->list.view()[position];
  }
  const Positions positions = segment.positions.view<std::uint32_t>();
  const auto index = std::ranges::lower_bound(positions, position) - positions.begin();
  return segment.fetched.view()[static_cast<std::size_t>(index)];
}

}  // namespace colstash::detail
