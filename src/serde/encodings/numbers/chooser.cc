#include "serde/encodings/numbers/chooser.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "serde/encodings/numbers/reduce_kernels.h"
#include "serde/encodings/numbers/sampling.h"

namespace colstash::detail::numbers {
namespace {

constexpr double kHeaderBytes = sizeof(std::uint64_t);
// Below this many values, the headers of a cascade outweigh what it could save.
constexpr std::size_t kShortStream = 48;
constexpr EncodingSet kForShortStreams = set_of(Id::alp, Id::words);
// Estimates look this many levels down. Each level is chosen again when it is written.
constexpr int kLookahead = 3;
constexpr int kMostAttempts = 3;
// A runner-up is written only if it promises to cost this share of what the leader really did.
constexpr double kWorthAnotherAttempt = 0.9;
// A precedent is followed while the size of a value stays within this factor.
constexpr double kSteady = 1.2;
constexpr int kPrecedentUses = 7;
constexpr int kPlainPrecedentUses = 3;

double plain_bytes(NumberType type, std::size_t count) {
  return static_cast<double>(count * type.width);
}

double toll_of(const Encoding& encoding, std::size_t count) {
  return bytes_worth(encoding.toll * static_cast<double>(count));
}

// At this cost or more, a stream stays plain.
double cost_limit(NumberType type, std::size_t count, const Choice& choice) {
  return plain_bytes(type, count) * (1 - choice.least_saving);
}

bool is_allowed(const Encoding& encoding, NumberType type, std::size_t count,
                const Choice& choice) {
  const EncodingSet allowed = choice.allowed & (count < kShortStream ? kForShortStreams : ~0ULL);
  return ((allowed | set_of(Id::plain, Id::bit_packed)) & set_of(encoding.id)) != 0 &&
         encoding.accepts(type);
}

// Calls `visit(encoding, cost)` for each that beats plain, and returns the best cost.
template <class Visit>
double estimate_each(const Sample& sample, const Choice& choice, Visit&& visit) {
  const double limit = cost_limit(sample.type, sample.population, choice);
  double best = limit;
  for (const Encoding* encoding : all_encodings()) {
    if (encoding->estimate == nullptr ||
        !is_allowed(*encoding, sample.type, sample.population, choice)) {
      continue;
    }
    const double toll = toll_of(*encoding, sample.population);
    const double ceiling = best - toll;
    const double cost = ceiling > 0 ? encoding->estimate(sample, choice, ceiling) : kUnsuited;
    if (cost + toll < limit) {
      visit(*encoding, cost + toll);
      best = std::min(best, cost + toll);
    }
  }
  return best < limit ? best : plain_bytes(sample.type, sample.population);
}

// Writes candidates after one another, keeping the cheapest at the front.
class Contest {
 public:
  Contest(const Input& input, const Choice& choice, Buffer& out)
      : input_(input),
        choice_(choice),
        out_(out),
        start_(out.size()),
        cost_(cost_limit(input.type, input.count, choice)) {}

  bool follow_precedent() {
    Precedent* precedent = choice_.precedent;
    if (precedent == nullptr || precedent->uses_left == 0 ||
        !is_allowed(*precedent->winner, input_.type, input_.count, choice_)) {
      return false;
    }
    --precedent->uses_left;
    if (precedent->winner == &kPlain) {
      return true;
    }
    attempt(*precedent->winner);
    const double expected = precedent->bytes_per_value * static_cast<double>(input_.count);
    const double noise = 16 * kHeaderBytes;
    return leader_ != nullptr && bytes() < expected * kSteady + noise &&
           expected < bytes() * kSteady + noise;
  }

  void search() {
    const std::vector<Candidate> ranked = candidates();
    if (ranked.empty() || ranked.front().encoding != leader_) {
      start_again();  // the precedent no longer suits the data
    }
    int attempts = 0;
    for (const auto& [estimate, encoding] : ranked) {
      const bool promising = leader_ == nullptr || estimate < cost_ * kWorthAnotherAttempt;
      if (promising && encoding != leader_ && attempts++ < kMostAttempts) {
        forget_children();
        attempt(*encoding);
      }
    }
    if (Precedent* precedent = choice_.precedent) {
      precedent->winner = leader_ != nullptr ? leader_ : &kPlain;
      precedent->bytes_per_value = bytes() / static_cast<double>(input_.count);
      precedent->uses_left = leader_ != nullptr ? kPrecedentUses : kPlainPrecedentUses;
    }
  }

  Id finish() {
    if (leader_ != nullptr) {
      note_use(choice_.used, leader_used_);
      return leader_->id;
    }
    write_as(kPlain, input_, choice_, out_);
    return Id::plain;
  }

 private:
  struct Candidate {
    double estimate;
    const Encoding* encoding;
  };

  double bytes() const { return static_cast<double>(out_.size() - start_); }

  std::vector<Candidate> candidates() const {
    Buffer storage(choice_.scratch);
    Choice lookahead = choice_;
    lookahead.depth = std::min(choice_.depth, kLookahead);
    lookahead.precedent = nullptr;
    std::vector<Candidate> found;
    estimate_each(
        take_sample(input_, storage), lookahead, [&](const Encoding& encoding, double cost) {
          const auto place = std::ranges::upper_bound(found, cost, {}, &Candidate::estimate);
          found.insert(place, {cost, &encoding});
        });
    return found;
  }

  void attempt(const Encoding& encoding) {
    const std::size_t end = out_.size();
    UsedEncodings used;
    Choice trial = choice_;
    trial.used = &used;
    if (write_as(encoding, input_, trial, out_)) {
      const std::size_t size = out_.size() - end;
      const double cost =
          static_cast<double>(size) - kHeaderBytes + toll_of(encoding, input_.count);
      if (cost < cost_) {
        if (end != start_) {
          std::memmove(out_.data() + start_, out_.data() + end, size);
        }
        out_.resize(start_ + size);
        leader_ = &encoding;
        leader_used_ = used;
        cost_ = cost;
        return;
      }
      out_.resize(end);
    }
    forget_children();
  }

  void start_again() {
    out_.resize(start_);
    leader_ = nullptr;
    cost_ = cost_limit(input_.type, input_.count, choice_);
  }

  void forget_children() const {
    if (choice_.precedent != nullptr) {
      choice_.precedent->children = {};
    }
  }

  const Input& input_;
  const Choice& choice_;
  Buffer& out_;
  std::size_t start_;
  double cost_;  // of the leader; with none, the cost to beat
  const Encoding* leader_ = nullptr;
  UsedEncodings leader_used_;
};

}  // namespace

Extent Input::extent() const {
  return known_extent ? *known_extent : extent_of(*this);
}

Choice Choice::child(std::size_t slot, EncodingSet allowed_to_child) const {
  Choice inner{.scratch = scratch, .depth = depth - 1, .allowed = allowed_to_child, .used = used};
  if (precedent != nullptr) {
    auto& kept = precedent->children.at(slot);
    if (!kept) {
      kept = std::make_unique<Precedent>();
    }
    inner.precedent = kept.get();
  }
  return inner;
}

double estimate_best(const Sample& sample, const Choice& choice) {
  if (choice.depth <= 0) {
    return kHeaderBytes + plain_bytes(sample.type, sample.population);
  }
  return kHeaderBytes + estimate_each(sample, choice, [](const Encoding&, double) {});
}

bool write_as(const Encoding& encoding, const Input& input, const Choice& choice, Buffer& out) {
  if (!encoding.accepts(input.type)) {
    return false;
  }
  pad(out);
  const std::size_t start = out.size();
  bool written = false;
  write_stream(out, static_cast<EncodingId>(encoding.id),
               [&] { written = encoding.encode(input, choice, out); });
  if (written) {
    note_use(choice.used, static_cast<EncodingId>(encoding.id));
  } else {
    out.resize(start);
  }
  return written;
}

Id write_best(const Input& input, const Choice& choice, Buffer& out) {
  pad(out);
  Contest contest(input, choice, out);
  if (choice.depth > 0 && input.count * input.type.width > kFormatAlignment) {
    // These two soon see when values do not fit, so they need no estimate. Any pair is a sequence.
    for (const Encoding* exact : {&kConstant, &kSequence}) {
      if ((input.count > 2 || exact == &kConstant) && write_as(*exact, input, choice, out)) {
        return exact->id;
      }
    }
    if (!contest.follow_precedent()) {
      contest.search();
    }
  }
  return contest.finish();
}

}  // namespace colstash::detail::numbers
