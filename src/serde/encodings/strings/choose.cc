#include "serde/encodings/strings/choose.h"

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include "serde/encodings/strings/sample.h"

namespace colstash::detail::strings {
namespace {

// A winner is kept for this many chunks before the others get another chance...
constexpr int kMaxReuses = 15;
// ...or until it stores this many times the share that it did, plus a share too small to matter.
constexpr double kTolerance = 1.2;
constexpr double kNegligibleRatio = 0.01;

// Below both of these, looking for a cascade would take longer than all else that a put does.
constexpr std::size_t kFewValues = 16;
constexpr std::size_t kLittleText = 512;
constexpr IdSet kWithoutCascade{Id::plain, Id::constant, Id::fixed_length};

// These spend more on a value than a short code or a number does, so where a dictionary or a
// template costs no more than that, the text need not be probed for them.
constexpr IdSet kCompressors{Id::shared_prefix, Id::lz4, Id::tokens, Id::lz, Id::lz_lines};

// These decode a long piece to give any one value. A few rows have entries all over a dictionary,
// so they pay for all of them, and there that time counts twice.
constexpr IdSet kByPieces{Id::lz4, Id::lz, Id::lz_lines};

// For each value. Zero for an encoding that never spares the probes.
double cost_that_spares_probes(Id id) {
  constexpr double kShortCodeBytes = 1.5;
  constexpr double kNumberBytes = 3;
  if (id == Id::dictionary) {
    return kShortCodeBytes;
  }
  return id == Id::number_template ? kNumberBytes : 0;
}

struct Candidate {
  const Encoding* encoding;
  Estimate estimate;
  // Finite if it was put ahead of one that is expected to cost less.
  double most_bytes = std::numeric_limits<double>::infinity();
};

// A template's estimate sees the order in its numbers. A dictionary's codes often have the same
// order, and are quicker to expand and to test, but only writing them shows whether they do.
void try_dictionary_first(std::vector<Candidate>& ranked) {
  const auto dictionary = std::ranges::find(ranked, &kDictionary, &Candidate::encoding);
  if (dictionary != ranked.end()) {
    dictionary->most_bytes = ranked.front().estimate.cost();
    std::rotate(ranked.begin(), dictionary, dictionary + 1);
  }
}

class Chooser {
 public:
  Chooser(const Strings& strings, IdSet candidates, const EncodeOptions& options, Buffer& out,
          bool are_entries)
      : strings_(strings),
        candidates_(candidates),
        are_entries_(are_entries),
        options_(options),
        out_(out) {}

  std::optional<StringBounds> write() {
    pad(out_);
    if (options_.depth == 0) {
      write_plain();
    } else if (!write_previous_winner()) {
      write_best();
    }
    return std::move(bounds_);
  }

 private:
  double plain_size() const {
    return static_cast<double>(text_size(strings_) + sizeof(std::uint32_t) * (strings_.count + 1));
  }

  void write_plain() {
    Attempt attempt{
        .strings = strings_, .scratch = nullptr, .inner_depth = 0, .used = options_.used};
    try_encoding(kPlain, attempt, out_);
  }

  // Returns the size of the payload, or none if the encoding gave up or took over `most_bytes`.
  std::optional<double> write_within(const Encoding& encoding, History* history, double byte_limit,
                                     double most_bytes) {
    const std::size_t start = out_.size();
    UsedEncodings used;
    Attempt attempt{strings_, options_.scratch, options_.depth - 1, history, byte_limit,
                    &used,    are_entries_};
    if (!try_encoding(encoding, attempt, out_)) {
      return std::nullopt;
    }
    const auto size = static_cast<double>(out_.size() - start - sizeof(std::uint64_t));
    if (size > most_bytes + kFormatAlignment) {
      out_.resize(start);
      return std::nullopt;
    }
    note_use(options_.used, used);
    bounds_ = std::move(attempt.bounds);
    return size;
  }

  bool write_previous_winner() {
    if (options_.history == nullptr || !options_.history->winner || !options_.history->state) {
      return false;
    }
    const Encoding* winner = find_encoding(*options_.history->winner);
    if (winner == nullptr || !candidates_.contains(winner->id)) {
      return false;
    }
    auto& history = *static_cast<History*>(options_.history->state.get());
    if (history.reuses++ >= kMaxReuses) {
      return false;
    }
    const double limit =
        std::min(history.ratio * kTolerance + kNegligibleRatio, 1.0) * plain_size();
    return write_within(*winner, &history, limit, limit).has_value();
  }

  // Cheapest first.
  std::vector<Candidate> rank(bool tiny) const {
    Sample sample(strings_, options_.scratch);
    std::vector<Candidate> ranked;
    ranked.reserve(encodings().size());
    bool short_codes = false;
    for (const Encoding* encoding : encodings()) {
      const Id id = encoding->id;
      if (!candidates_.contains(id) || (tiny && !kWithoutCascade.contains(id)) ||
          (short_codes && kCompressors.contains(id)) || std::ranges::count(failed_, id) > 0) {
        continue;
      }
      if (std::optional<Estimate> estimate = encoding->estimate(sample)) {
        estimate->nanoseconds *= are_entries_ && kByPieces.contains(id) ? 2 : 1;
        const auto place = std::ranges::find_if(ranked, [&](const Candidate& other) {
          return other.estimate.cost() > estimate->cost();
        });
        ranked.insert(place, {encoding, *estimate});
        if (id == Id::constant) {
          break;
        }
        short_codes |= estimate->cost() < cost_that_spares_probes(id) * sample.count();
      }
    }
    if (sample.has_few_values() && ranked.front().encoding->id == Id::number_template) {
      try_dictionary_first(ranked);
    }
    return ranked;
  }

  // An encoding that won before keeps what it learned.
  std::shared_ptr<History> history_for(const Encoding& encoding) const {
    const EncodingHistory& previous = *options_.history;
    if (previous.state && previous.winner == static_cast<EncodingId>(encoding.id)) {
      return std::static_pointer_cast<History>(previous.state);
    }
    return std::make_shared<History>();
  }

  void write_best() {
    const bool tiny = strings_.count < kFewValues && text_size(strings_) < kLittleText;
    const bool remember = options_.history != nullptr && !tiny;
    const std::vector<Candidate> ranked = rank(tiny);
    for (std::size_t i = 0; i < ranked.size(); ++i) {
      const Encoding& encoding = *ranked[i].encoding;
      // Past this many bytes, the runner-up is expected to cost less.
      const double limit = i + 1 < ranked.size()
                               ? ranked[i + 1].estimate.cost() - ranked[i].estimate.toll()
                               : plain_size();
      const std::shared_ptr<History> history = remember ? history_for(encoding) : nullptr;
      const double most_bytes = std::min(plain_size(), ranked[i].most_bytes);
      const std::optional<double> size = write_within(encoding, history.get(), limit, most_bytes);
      if (!size && cost_that_spares_probes(encoding.id) > 0) {
        failed_.push_back(encoding.id);
        write_best();
        return;
      }
      if (!size) {
        continue;
      }
      if (remember) {
        history->ratio = *size / plain_size();
        history->reuses = 0;
        *options_.history = {static_cast<EncodingId>(encoding.id), history};
      }
      return;
    }
    write_plain();
  }

  const Strings& strings_;
  IdSet candidates_;
  bool are_entries_;
  const EncodeOptions& options_;
  Buffer& out_;
  std::optional<StringBounds> bounds_;
  std::vector<Id> failed_;  // Those that the rest were ranked again without.
};

}  // namespace

bool try_encoding(const Encoding& encoding, Attempt& attempt, Buffer& out) {
  const std::size_t start = out.size();
  bool encoded = false;
  write_stream(out, static_cast<EncodingId>(encoding.id),
               [&] { encoded = encoding.encode(attempt, out); });
  if (encoded) {
    note_use(attempt.used, static_cast<EncodingId>(encoding.id));
  } else {
    out.resize(start);
  }
  return encoded;
}

std::optional<StringBounds> write_strings(const Strings& strings, IdSet candidates,
                                          const EncodeOptions& options, Buffer& out,
                                          bool are_entries) {
  return Chooser(strings, candidates, options, out, are_entries).write();
}

}  // namespace colstash::detail::strings
