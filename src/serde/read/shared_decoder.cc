#include "serde/read/shared_decoder.h"

#include <algorithm>
#include <vector>

#include "serde/encodings/strings/distinct.h"
#include "serde/encodings/strings/encoding.h"
#include "serde/encodings/strings/shared.h"
#include "serde/read/segment_reader.h"

namespace colstash::detail {
namespace {

using strings::StringList;

// A pass fetches this many values one by one before it takes to decoding whole segments.
constexpr std::size_t kMostSingleFetches = 16;

// A segment of shared values, which is one node of binary with no nulls.
class OpenSegment {
 public:
  OpenSegment(ReadContext& context, std::uint64_t id)
      : reader_(context, dictionary_entry(context.data->footer(), id), field_),
        node_(reader_.nodes().root()) {
    require_sound(node_.rows != 0 && node_.nulls == 0, "shared values are null or missing");
    DecodeOptions options = reader_.decode_options();
    options.max_bytes = node_.word;
    ByteReader stream(node_.values);
    decoder_ = open_strings(stream, node_.rows, options);
  }

  void read_all(StringList& out) {
    std::uint32_t* ends = out.extend(node_.rows);
    out.bytes().reserve(node_.word);
    decoder_->read(0, node_.rows, ends, out.bytes());
  }
  std::string_view read_one(std::uint32_t position, StringList& out) {
    out.clear();
    decoder_->gather({&position, 1}, out.extend(1), out.bytes());
    return out.view()[0];
  }

 private:
  const Field field_{.type = Type::binary};
  SegmentReader reader_;
  Node node_;
  std::unique_ptr<StringDecoder> decoder_;
};

// The values of the segments that one stream lists, numbered from 1. It holds each segment from
// its first use, so no order of codes decodes one twice.
class SharedList {
 public:
  SharedList(ByteReader& payload, ReadContext& context)
      : context_(context), single_(&context.scratch) {
    const Footer footer = context.data->footer();
    for (const std::uint64_t id : strings::read_shared_segments(payload)) {
      segments_.push_back({id, end_, nullptr});
      const SegmentEntry entry = dictionary_entry(footer, id);
      require_sound(entry.rows <= limits::kValueSize - end_ &&
                        entry.rows <= entry.decoded_bytes / sizeof(std::uint32_t),
                    "a column has too many shared values");
      end_ += static_cast<std::uint32_t>(entry.rows);
    }
  }

  /// The code after the last.
  std::uint32_t end() const { return end_; }

  std::string_view at(std::uint32_t code) {
    Segment& segment = segment_of(code);
    if (!segment.values) {
      segment.values = load(segment.id);
    }
    return segment.values->list.view()[code - segment.first];
  }

  /// Whether so many values are better fetched than looked up with at().
  bool may_fetch(std::size_t count) const {
    return context_.single_fetches + count <= kMostSingleFetches;
  }
  /// Decodes no other value. The result lasts until the next call.
  std::string_view fetch(std::uint32_t code) {
    const Segment& segment = segment_of(code);
    if (segment.values || cache().find(segment.id)) {
      return at(code);
    }
    ++context_.single_fetches;
    return OpenSegment(context_, segment.id).read_one(code - segment.first, single_);
  }

 private:
  struct Segment {
    std::uint64_t id;
    std::uint32_t first;  ///< The code of its first value.
    SharedValueCache::Pointer values;
  };

  Segment& segment_of(std::uint32_t code) {
    return *(std::ranges::upper_bound(segments_, code, {}, &Segment::first) - 1);
  }

  SharedValueCache& cache() {
    if (!context_.shared_values) {
      context_.shared_values = context_.shared_entries ? context_.shared_entries->values()
                                                       : std::make_shared<SharedValueCache>();
    }
    return *context_.shared_values;
  }

  SharedValueCache::Pointer load(std::uint64_t id) {
    if (SharedValueCache::Pointer found = cache().find(id)) {
      return found;
    }
    auto values = std::make_shared<SharedValues>(id, context_.data->memory());
    OpenSegment(context_, id).read_all(values->list);
    values->reservation.trim();
    return cache().add(std::move(values));
  }

  ReadContext& context_;
  std::vector<Segment> segments_;
  std::uint32_t end_ = 1;
  StringList single_;
};

class SharedDecoder final : public StringDecoder {
 public:
  SharedDecoder(ByteReader& payload, std::size_t count, DecodeOptions options, ReadContext& context)
      : shared_(payload, context),
        count_(count),
        own_count_(payload.varint()),
        stored_codes_(open_numbers(payload, kUint32, count, options)),
        codes_(options.scratch),
        picked_(options.scratch),
        own_positions_(options.scratch),
        own_values_(options.scratch),
        entries_(options.scratch),
        entry_stream_(options.scratch) {
    if (options.untrusted) {
      options.max_bytes -= checked_shared_size(options);
    }
    if (own_count_ != 0) {
      own_ = open_strings(payload, own_count_, options);
    }
  }

  void read(std::size_t begin, std::size_t count, std::uint32_t* ends, Buffer& bytes) override {
    append(codes().subspan(begin, count), ends, bytes);
  }

  void gather(Positions positions, std::uint32_t* ends, Buffer& bytes) override {
    auto* picked = picked_.renew<std::uint32_t>(positions.size());
    if (own_count_ == 0) {
      stored_codes_->gather(positions, picked);
    } else {
      std::ranges::transform(positions, picked,
                             [all = codes()](std::uint32_t i) { return all[i]; });
    }
    append({picked, positions.size()}, ends, bytes);
  }

  void match(const StringPredicate& predicate, std::uint8_t* out) override {
    constexpr std::uint8_t kUntested = 2;
    Buffer scratch(codes_.reservation());
    auto* matches = scratch.extend<std::uint8_t>(shared_.end() + own_count_);
    std::fill_n(matches, shared_.end(), kUntested);
    if (own_) {
      own_->match(predicate, matches + shared_.end());
    }
    for (const std::uint32_t code : codes()) {
      if (matches[code] == kUntested) {
        matches[code] = predicate.matches(shared_.at(code)) ? 1 : 0;
      }
      *out++ = matches[code];
    }
  }

  std::optional<CodedStrings> coded() override {
    if (own_count_ != 0 || count_ > strings::kMaxEntries) {
      return std::nullopt;
    }
    if (!entry_codes_) {
      number_entries();
    }
    return CodedStrings{entries_.view(), entry_codes_.get()};
  }

  std::string describe() const override {
    return message(strings::kSharedName, "(", own_ ? own_->describe() + ", " : "",
                   stored_codes_->describe(), ")");
  }

 private:
  // Of every value. Those that are in the stream itself are numbered on from the shared ones.
  Positions codes() {
    if (codes_.empty()) {
      Buffer buffer(codes_.reservation());
      const std::span codes(buffer.extend<std::uint32_t>(count_), count_);
      stored_codes_->read(0, count_, codes.data());
      std::uint32_t next = shared_.end();
      for (std::uint32_t& code : codes) {
        require_sound(code < shared_.end(), "a code names no shared value");
        code = code == 0 ? next++ : code;
      }
      require_sound(next - shared_.end() == own_count_,
                    "the codes of shared values disagree with the other values");
      codes_ = std::move(buffer);
    }
    return codes_.view<std::uint32_t>();
  }

  std::uint64_t checked_shared_size(const DecodeOptions& options) {
    std::uint64_t size = 0;
    for (const std::uint32_t code : codes()) {
      size += code < shared_.end() ? shared_.at(code).size() : 0;
    }
    strings::require_text_fits(size, options);
    return size;
  }

  void append(std::span<const std::uint32_t> codes, std::uint32_t* ends, Buffer& bytes) {
    const std::size_t own = read_own(codes);
    const bool few = codes.size() < count_ && shared_.may_fetch(codes.size() - own);
    std::size_t next_own = 0;
    for (const std::uint32_t code : codes) {
      std::string_view value;
      if (code >= shared_.end()) {
        value = own_values_.view()[next_own++];
      } else {
        value = few ? shared_.fetch(code) : shared_.at(code);
      }
      bytes.append(value.data(), value.size());
      *ends++ = static_cast<std::uint32_t>(bytes.size());
    }
  }

  // Decodes those of the values that are in the stream itself, and returns how many they are.
  std::size_t read_own(std::span<const std::uint32_t> codes) {
    own_positions_.clear();
    for (const std::uint32_t code : codes) {
      if (code >= shared_.end()) {
        own_positions_.push(code - shared_.end());
      }
    }
    const Positions own = own_positions_.view<std::uint32_t>();
    if (!own.empty() && own.back() - own.front() + 1 == own.size()) {
      own_values_.read(*own_, own.front(), own.size());
    } else if (!own.empty()) {
      own_values_.clear();
      own_->gather(own, own_values_.extend(own.size()), own_values_.bytes());
    }
    return own.size();
  }

  // Copies out the values that are used, and gives them codes of their own.
  void number_entries() {
    using strings::Code;
    constexpr NumberType kCodeType{NumberType::Kind::unsigned_integer, sizeof(Code)};
    constexpr Code kUnused = strings::kMaxEntries;
    Buffer scratch(codes_.reservation());
    auto* renumbered = scratch.extend<Code>(count_ + shared_.end());
    Code* numbers = renumbered + count_;
    std::fill_n(numbers, shared_.end(), kUnused);
    entries_.clear();
    std::ranges::transform(codes(), renumbered, [&](std::uint32_t code) {
      if (numbers[code] == kUnused) {
        numbers[code] = static_cast<Code>(entries_.count());
        entries_.push(shared_.at(code));
      }
      return numbers[code];
    });
    entry_stream_.clear();
    encode_numbers({kCodeType, renumbered, count_}, {.depth = 0}, entry_stream_);
    ByteReader stream(entry_stream_.view());
    entry_codes_ = open_numbers(stream, kCodeType, count_, {.scratch = codes_.reservation()});
  }

  SharedList shared_;
  std::size_t count_;
  std::uint64_t own_count_;
  std::unique_ptr<NumberDecoder> stored_codes_;
  std::unique_ptr<StringDecoder> own_;  // null if every value is shared
  Buffer codes_;
  Buffer picked_;
  Buffer own_positions_;
  StringList own_values_;
  // For coded().
  StringList entries_;
  Buffer entry_stream_;
  std::unique_ptr<NumberDecoder> entry_codes_;
};

}  // namespace

std::unique_ptr<StringDecoder> open_shared(ByteReader& reader, std::size_t count,
                                           const DecodeOptions& options, ReadContext& context) {
  ByteReader payload(read_stream(reader).payload);
  return std::make_unique<SharedDecoder>(payload, count, options, context);
}

}  // namespace colstash::detail
