// Times encoding, decoding, gathering, filtering and summing one chunk of each kind of numbers. The
// chunk is in cache, so these are the kernels' own costs.
#include <benchmark/benchmark.h>

#include <cmath>
#include <cstdint>
#include <random>
#include <string>
#include <type_traits>
#include <vector>

#include "serde/encodings/numbers.h"

namespace colstash::detail {
namespace {

constexpr std::size_t kCount = 65536;
constexpr std::size_t kTile = 2048;

struct Chunk {
  NumberType type;
  Buffer values;
  int depth = kMaxCascade;

  Numbers numbers() const { return {type, values.data(), kCount}; }
};

struct Encoded {
  explicit Encoded(const Chunk& chunk)
      : type(chunk.type), keys(encode_numbers(chunk.numbers(), {.depth = chunk.depth}, bytes)) {}

  std::unique_ptr<NumberDecoder> open() const {
    ByteReader reader(bytes.view());
    return open_numbers(reader, type, kCount, {});
  }

  NumberType type;
  Buffer bytes;
  KeyRange keys;
};

template <class Step>
void measure(benchmark::State& state, const Encoded& encoded, Step&& step) {
  for ([[maybe_unused]] auto iteration : state) {
    step();
    benchmark::ClobberMemory();
  }
  using benchmark::Counter;
  state.counters["per_value"] = {kCount, Counter::kIsIterationInvariantRate | Counter::kInvert};
  state.counters["bits"] = 8.0 * static_cast<double>(encoded.bytes.size()) / kCount;
  state.SetLabel(encoded.open()->describe());
}

void encode(benchmark::State& state, const Chunk& chunk) {
  EncodingHistory history;
  Buffer out;
  measure(state, Encoded(chunk), [&] {
    out.clear();
    encode_numbers(chunk.numbers(), {.depth = chunk.depth, .history = &history}, out);
  });
}

void decode(benchmark::State& state, const Chunk& chunk) {
  const Encoded encoded(chunk);
  Buffer tile;
  tile.resize(kTile * chunk.type.width);
  measure(state, encoded, [&] {
    const auto decoder = encoded.open();
    for (std::size_t begin = 0; begin < kCount; begin += kTile) {
      decoder->read(begin, kTile, tile.data());
    }
  });
}

// Opens the chunk and fetches one row from each of kRows equal parts of it.
template <std::size_t kRows>
void gather(benchmark::State& state, const Chunk& chunk) {
  constexpr std::size_t kSelections = 64;
  constexpr std::size_t kPart = kCount / kRows;
  const Encoded encoded(chunk);
  std::mt19937_64 random(2);
  std::vector<std::uint32_t> rows(kSelections * kRows);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    rows[i] = static_cast<std::uint32_t>(i % kRows * kPart + random() % kPart);
  }
  Buffer out;
  out.resize(kRows * chunk.type.width);
  std::size_t turn = 0;
  measure(state, encoded, [&] {
    encoded.open()->gather(Positions(rows).subspan(turn++ % kSelections * kRows, kRows),
                           out.data());
  });
}

void match(benchmark::State& state, const Chunk& chunk) {
  const Encoded encoded(chunk);
  Int256 middle = encoded.keys.low + encoded.keys.high;
  middle.floor_divide(2);
  const NumberPredicate upper_half{{middle, encoded.keys.high}};
  Buffer matches;
  matches.resize(kCount);
  measure(state, encoded, [&] { encoded.open()->match(upper_half, matches.data<std::uint8_t>()); });
}

void sum(benchmark::State& state, const Chunk& chunk) {
  const Encoded encoded(chunk);
  NumberSum total;
  measure(state, encoded, [&] { encoded.open()->add_to(total); });
}

// `make(i, random)` gives each value.
template <class T, class Make>
void add_kind(const std::string& name, Make make, int depth = kMaxCascade) {
  const auto kind =
      std::is_floating_point_v<T> ? NumberType::Kind::floating : NumberType::Kind::signed_integer;
  const auto chunk = std::make_shared<Chunk>(Chunk{{kind, sizeof(T)}, Buffer(), depth});
  std::mt19937_64 random(1);
  for (std::size_t i = 0; i < kCount; ++i) {
    chunk->values.push(static_cast<T>(make(i, random)));
  }
  for (const auto& [verb, run] :
       {std::pair{"encode/", &encode}, std::pair{"decode/", &decode},
        std::pair{"gather_10/", &gather<10>}, std::pair{"gather_65/", &gather<65>},
        std::pair{"gather_2000/", &gather<2000>}, std::pair{"match/", &match},
        std::pair{"sum/", &sum}}) {
    benchmark::RegisterBenchmark(
        message("numbers/", verb, name).c_str(),
        [chunk, timed = run](benchmark::State& state) { timed(state, *chunk); })
        ->MinTime(0.05);
  }
}

bool add_kinds() {
  const auto random_31_bits = [](std::size_t, auto& random) { return random() >> 33; };
  add_kind<std::int32_t>("plain_int32", random_31_bits, 0);
  add_kind<std::int32_t>("random_31_bits", random_31_bits);
  add_kind<std::int32_t>("random_7_bits", [](std::size_t, auto& random) { return random() % 100; });
  add_kind<std::int64_t>("row_numbers", [](std::size_t i, auto&) { return i; });
  add_kind<std::int64_t>("skewed", [](std::size_t, auto& random) {
    return std::lognormal_distribution(2.0, 1.2)(random);
  });
  add_kind<std::int8_t>("uneven_flags",
                        [](std::size_t, auto& random) { return random() % 6 == 0; });
  add_kind<std::int64_t>("timestamps", [now = 1'700'000'000ULL](std::size_t, auto& random) mutable {
    return (now += random() % 30) * 1'000'000;
  });
  add_kind<std::int64_t>("runs", [](std::size_t i, auto&) { return (i / 37) * (i / 37) % 1009; });
  add_kind<std::int64_t>("short_runs", [value = 0ULL](std::size_t, auto& random) mutable {
    return value = random() % 4 == 0 ? random() % 1'000'000 : value;
  });
  add_kind<std::int64_t>("sorted_runs", [key = 0ULL](std::size_t, auto& random) mutable {
    return key += random() % 4 == 0 ? 1 + random() % 100 : 0;
  });
  add_kind<std::int64_t>("mostly_zero", [](std::size_t, auto& random) {
    return random() % 8 == 0 ? random() % 1'000'000 : 0;
  });
  add_kind<std::int64_t>("cycles", [](std::size_t i, auto& random) {
    return random() % 500 == 0 ? random() : (i % 3000) * (i % 3000) * 0x9E37'79B9'7F4A'7C15;
  });
  add_kind<std::int64_t>("categories", [](std::size_t, auto& random) {
    return std::pow(1.3, static_cast<double>(random() % 100));
  });
  add_kind<std::int8_t>("null_mask", [](std::size_t, auto& random) { return random() % 50 != 0; });
  const auto cents = [](std::size_t, auto& random) { return random() % 100'000; };
  add_kind<__int128_t>("decimals", cents);
  add_kind<double>("prices", [&](std::size_t i, auto& random) {
    return static_cast<double>(cents(i, random)) / 100;
  });
  add_kind<double>("random_doubles", [](std::size_t, auto& random) {
    return std::uniform_real_distribution()(random);
  });
  return true;
}

[[maybe_unused]] const bool kRegistered = add_kinds();

}  // namespace
}  // namespace colstash::detail
