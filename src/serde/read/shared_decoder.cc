#include "serde/read/shared_decoder.h"

#include <algorithm>

#include "serde/encodings/strings/distinct.h"
#include "serde/encodings/strings/encoding.h"
#include "serde/encodings/strings/shared.h"
#include "serde/read/segment_reader.h"
#include "serde/read/shared_list.h"

namespace colstash::detail {
namespace {

using strings::StringList;

class SharedDecoder final : public StringDecoder {
 public:
  SharedDecoder(ByteReader& payload, std::size_t count, DecodeOptions options, ReadContext& context)
      : shared_(payload, context),
        count_(count),
        most_bytes_(std::min<std::uint64_t>(options.max_bytes, strings::kMostText)),
        own_count_(payload.varint()),
        stored_codes_(open_numbers(payload, kUint32, count, options)),
        codes_(options.scratch),
        picked_(options.scratch),
        own_positions_(options.scratch),
        own_values_(options.scratch),
        entries_(options.scratch),
        entry_stream_(options.scratch) {
    if (options.untrusted) {
      codes();
    }
    // Otherwise sizes are checked as values are read, so that a few rows need no others.
    if (context.checks == Checks::everything) {
      fetch_all();
      options.max_bytes -= shared_size(codes());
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
    fetch_all();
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

  void require_fits(std::uint64_t bytes) const {
    require_sound(bytes <= most_bytes_, "strings decode to more bytes than their column holds");
  }

  // Of values that have been fetched. It must fit.
  std::uint64_t shared_size(std::span<const std::uint32_t> codes) {
    std::uint64_t size = 0;
    for (const std::uint32_t code : codes) {
      size += code < shared_.end() ? shared_.at(code).size() : 0;
    }
    require_fits(size);
    return size;
  }

  // They come to no more than the stream's own text.
  void fetch_all() {
    if (!has_all_) {
      shared_.fetch(codes(), most_bytes_);
      has_all_ = true;
    }
  }

  void append(std::span<const std::uint32_t> codes, std::uint32_t* ends, Buffer& bytes) {
    // Small batches must not each open the same segments.
    if (has_all_ || shared_.has_gone_round()) {
      fetch_all();
    } else {
      shared_.fetch(codes, most_bytes_);
    }
    const std::uint64_t own_size = read_own(codes);
    const std::uint64_t size = own_size + shared_size(codes);
    require_fits(size);
    char* out = bytes.extend<char>(size);
    std::size_t next_own = 0;
    for (const std::uint32_t code : codes) {
      const std::string_view value =
          code < shared_.end() ? shared_.at(code) : own_values_.view()[next_own++];
      out = std::copy_n(value.data(), value.size(), out);
      *ends++ = static_cast<std::uint32_t>(out - bytes.data<char>());
    }
  }

  // Decodes those of the values that are in the stream itself, and returns their size.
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
    return own.empty() ? 0 : own_values_.bytes().size();
  }

  // Copies out the values that are used, and gives them codes of their own.
  void number_entries() {
    using strings::Code;
    constexpr NumberType kCodeType{NumberType::Kind::unsigned_integer, sizeof(Code)};
    constexpr Code kUnused = strings::kMaxEntries;
    fetch_all();
    shared_size(codes());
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
  std::uint64_t most_bytes_;
  bool has_all_ = false;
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
