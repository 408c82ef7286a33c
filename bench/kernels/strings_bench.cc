// Times each thing that is done with one chunk of each kind of strings.
#include <benchmark/benchmark.h>

#include <array>
#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "serde/encodings/strings.h"
#include "serde/encodings/strings/range_decoder.h"

namespace colstash::detail::strings {
namespace {

constexpr std::size_t kValues = 65536;

using Random = std::mt19937_64;
using Make = std::string (*)(std::size_t position, Random& random);

// Made-up words, of which the first few are by far the commonest.
std::string words(Random& random, std::size_t count, char separator) {
  constexpr std::array kSyllables{"an", "ber", "co", "de", "ing", "ly", "mo", "re", "st", "tu"};
  std::string text;
  for (std::size_t word = 0; word < count; ++word) {
    const std::uint64_t vocabulary = std::uint64_t{1} << random() % 12;
    for (std::uint64_t rank = 1 + random() % vocabulary; rank != 0; rank /= kSyllables.size()) {
      text += kSyllables[rank % kSyllables.size()];
    }
    text += separator;
  }
  return text;
}

class Chunk {
 public:
  explicit Chunk(Make make) {
    Random random(1);
    for (std::size_t i = 0; i < kValues; ++i) {
      values_.push(make(i, random));
    }
    for (std::uint32_t i = 0; i < kValues; i += 1 + random() % 199) {
      one_in_a_hundred_.push_back(i);
    }
    ends_.extend<std::uint32_t>(kValues);
    encode();
  }

  // As in a long column, the previous chunk's winner is known.
  void encode() {
    stream_.clear();
    encode_strings(values_.view(), {.history = &history_}, stream_);
  }
  void encode_first() {
    history_ = {};
    encode();
  }
  void decode() {
    const auto decoder = open();
    for_each_tile(kValues, [&](std::size_t begin, std::size_t count) {
      decoded_.clear();
      decoder->read(begin, count, ends_.data<std::uint32_t>(), decoded_);
    });
  }
  void gather() {
    decoded_.clear();
    open()->gather(one_in_a_hundred_, ends_.data<std::uint32_t>(), decoded_);
  }
  void match() {
    const std::string wanted(values_.view()[kValues / 2]);
    open()->match({StringPredicate::Kind::one_of, {wanted}}, decoded_.renew<std::uint8_t>(kValues));
  }

  void report(benchmark::State& state) const {
    state.counters["per_value"] = benchmark::Counter(
        kValues, benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert);
    state.counters["text_bytes"] = static_cast<double>(values_.view().offsets[kValues]) / kValues;
    state.counters["stored_bytes"] = static_cast<double>(stream_.size()) / kValues;
    state.SetLabel(open()->describe());
  }

 private:
  std::unique_ptr<StringDecoder> open() const {
    ByteReader reader(stream_.view());
    return open_strings(reader, kValues, {});
  }

  StringList values_{nullptr};
  std::vector<std::uint32_t> one_in_a_hundred_;
  EncodingHistory history_;
  Buffer stream_;
  Buffer ends_;
  Buffer decoded_;
};

void add_kind(std::string_view kind, Make make) {
  const auto add = [&](std::string_view verb, void (Chunk::*step)()) {
    const auto run = [make, step](benchmark::State& state) {
      Chunk chunk(make);
      while (state.KeepRunning()) {
        std::invoke(step, chunk);
      }
      chunk.report(state);
    };
    benchmark::RegisterBenchmark(message("strings/", verb, "/", kind).c_str(), run)->MinTime(0.05);
  };
  add("encode", &Chunk::encode);
  add("encode_first", &Chunk::encode_first);
  add("decode", &Chunk::decode);
  add("gather", &Chunk::gather);
  add("match", &Chunk::match);
}

[[maybe_unused]] const bool kRegistered = [] {
  add_kind("ids_in_order", [](std::size_t i, Random&) { return message("id-", 20'000'000 + i); });
  add_kind("ids_shuffled",
           [](std::size_t, Random& random) { return message("id-", random() % 30'000'000); });
  add_kind("addresses", [](std::size_t, Random& random) {
    return message("10.", random() % 256, ".", random() % 256, ".", random() % 256);
  });
  add_kind("categories", [](std::size_t, Random& random) { return words(random, 1, '.'); });
  add_kind("comments",
           [](std::size_t, Random& random) { return words(random, 4 + random() % 12, ' '); });
  add_kind("paths", [](std::size_t i, Random& random) {
    Random folder(i / 16);
    return words(folder, 8, '/') + words(random, 2, '.');
  });
  add_kind("hashes", [](std::size_t, Random& random) {
    std::string hash(32, '0');
    for (char& digit : hash) {
      digit = "0123456789abcdef"[random() % 16];
    }
    return hash;
  });
  return true;
}();

}  // namespace
}  // namespace colstash::detail::strings
