// Every encoding in the table inherits these tests.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <map>
#include <set>
#include <vector>

#include "colstash/detail/reservation.h"
#include "memory/audited_memory.h"
#include "serde/encodings/numbers/answers.h"
#include "serde/encodings/numbers/chooser.h"
#include "serde/encodings/simd_targets.h"

// After the set-up above.
#include <hwy/targets.h>

namespace colstash::detail::numbers {
namespace {

template <class Visit>
void for_each_target(Visit&& visit) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    visit();
  }
  hwy::SetSupportedTargetsForTest(0);
}

// Empty if the encoding cannot hold the column.
Buffer forced(const Encoding& encoding, const TestColumn& column) {
  Buffer bytes;
  write_as(encoding, {column.numbers()}, {}, bytes);
  return bytes;
}

// `encode()` must give the same bytes on every target, which must all decode them rightly.
template <class Encode>
bool conforms(const TestColumn& column, const Answers& answers, Encode&& encode) {
  const Buffer reference = encode();
  for_each_target([&] {
    const Buffer bytes = encode();
    ASSERT_EQ(bytes.size(), reference.size());
    if (!bytes.empty()) {
      EXPECT_EQ(std::memcmp(bytes.data(), reference.data(), bytes.size()), 0);
      answers.check(*open_untrusted(bytes, column.type, column.count()));
      ByteReader trusted(bytes.view());
      answers.check(*open_numbers(trusted, column.type, column.count(), {}));
    }
  });
  return !reference.empty();
}

void check_every_encoding(std::size_t shortest, std::size_t longest) {
  Random random = seeded_random();
  std::map<std::string_view, int> uses;
  const auto count = [&] { return shortest + random() % (longest - shortest + 1); };
  for_each_column(random, count, [&](const TestColumn& column) {
    const Answers answers(column, random);
    for (const Encoding* encoding : all_encodings()) {
      SCOPED_TRACE(encoding->name);
      uses[encoding->name] +=
          conforms(column, answers, [&] { return forced(*encoding, column); }) ? 1 : 0;
    }
    conforms(column, answers, [&] {
      Buffer bytes;
      answers.check_bounds(encode_numbers(column.numbers(), {}, bytes));
      EXPECT_LE(bytes.size(), column.bytes.size() + 15);
      return bytes;
    });
  });
  for (const auto& [name, times] : uses) {
    EXPECT_TRUE(times > 0 || longest < 100) << name << " was never tested";
  }
}

TEST(NumberConformance, StreamsOfAFewValuesAreExact) {
  check_every_encoding(1, 9);
}
TEST(NumberConformance, StreamsOfAboutOneFrameAreExact) {
  check_every_encoding(254, 258);
}
TEST(NumberConformance, StreamsOfSeveralFramesAreExact) {
  check_every_encoding(500, 1300);
}

TEST(NumberConformance, StreamsOfManyTilesAreExact) {
  Random random = seeded_random();
  const auto count = [&] { return random() % 12 == 0 ? 17'000 + random() % 3000 : 1; };
  for_each_column(random, count, [&](const TestColumn& column) {
    const Answers answers(column, random);
    for (const Encoding* encoding : all_encodings()) {
      if (const Buffer bytes = forced(*encoding, column); !bytes.empty()) {
        answers.check(*open_untrusted(bytes, column.type, column.count()));
      }
    }
  });
}

// Long enough that differences, ends of runs and exceptions all get restart points.
template <class T>
void for_each_long_stream(Random& random,
                          const std::function<void(const Encoding&, const TestColumn&)>& visit) {
  const std::size_t count = 30'000 + random() % 3000;
  std::uint64_t at = random();
  const auto walk = [&](std::size_t) { return at += random() % 40 - 10; };
  const auto stairs = [&](std::size_t) { return at += random() % 6 == 0 ? 1 + random() % 9 : 0; };
  const auto skewed = [&](std::size_t) { return at -= 3 * (random() % 200 >> random() % 8) - 6; };
  visit(kDelta, column_of<T>(count, walk));
  visit(kDelta, column_of<T>(count, stairs));
  visit(kDelta, column_of<T>(count, skewed));
  visit(kRuns, column_of<T>(count, stairs));
  visit(kSparse,
        column_of<T>(count, [&](std::size_t) { return random() % 6 == 0 ? random() : 7; }));
}

void for_each_long_stream(Random& random,
                          const std::function<void(const Encoding&, const TestColumn&)>& visit) {
  for_each_long_stream<std::uint8_t>(random, visit);
  for_each_long_stream<std::int16_t>(random, visit);
  for_each_long_stream<std::uint32_t>(random, visit);
  for_each_long_stream<std::int64_t>(random, visit);
  visit(kAlp, column_of<double>(20'000, [&](std::size_t) {
          const auto digits = static_cast<double>(random() % 1000);
          return random() % 4 == 0 ? std::sqrt(digits + 0.5) : digits / 10;
        }));
}

// Short reads and small gathers, in any order, from decoders that have decoded nothing yet.
void expect_look_ups(const Buffer& bytes, const TestColumn& column, const DecodeOptions& options,
                     Random& random) {
  const std::size_t count = column.count();
  const std::size_t width = column.type.width;
  Buffer out;
  for (int opening = 0; opening < 6; ++opening) {
    ByteReader reader(bytes.view());
    const auto decoder = open_numbers(reader, column.type, count, options);
    SCOPED_TRACE(decoder->describe());
    for (int turn = 0; turn < 5; ++turn) {
      // Half of the places are next to the edge of a frame.
      const auto place = [&] {
        return (random() % 2 == 0 ? random()
                                  : random() % count / 256 * 256 + count - random() % 2) %
               count;
      };
      const std::size_t begin = place();
      const std::size_t some = std::min<std::size_t>(random() % 600, count - begin);
      decoder->read(begin, some, out.renew(some * width));
      ASSERT_EQ(std::memcmp(out.data(), column.at(begin), out.size()), 0) << begin << "+" << some;

      std::set<std::size_t> places{place(), place(), turn == 4 ? count - 1 : place()};
      const std::vector<std::uint32_t> rows(places.begin(), places.end());
      decoder->gather(rows, out.renew(rows.size() * width));
      for (std::size_t i = 0; i < rows.size(); ++i) {
        ASSERT_EQ(std::memcmp(out.data() + i * width, column.at(rows[i]), width), 0) << rows[i];
      }
    }
    decoder->read(0, count, out.renew(count * width));
    ASSERT_EQ(std::memcmp(out.data(), column.at(0), out.size()), 0);
  }
}

TEST(NumberConformance, StreamsWithRestartPointsAreExact) {
  Random random = seeded_random();
  for_each_long_stream(random, [&](const Encoding& encoding, const TestColumn& column) {
    SCOPED_TRACE(encoding.name);
    Buffer bytes;
    UsedEncodings used;
    ASSERT_TRUE(write_as(encoding, {column.numbers()}, {.used = &used}, bytes));
    EXPECT_TRUE(used[static_cast<EncodingId>(Id::restarts)]);
    conforms(column, Answers(column, random), [&] { return forced(encoding, column); });
    for_each_target([&] { expect_look_ups(bytes, column, {}, random); });
    expect_look_ups(bytes, column, {.untrusted = true}, random);
    expect_look_ups(bytes, column, {.untrusted = true, .check_restarts = false}, random);
  });
}

TEST(NumberConformance, AFewRowsOfAnyStreamAreExact) {
  Random random = seeded_random();
  const auto count = [&] { return random() % 3 == 0 ? 17'000 + random() % 3000 : 600; };
  for_each_column(random, count, [&](const TestColumn& column) {
    for (const Encoding* encoding : {&kDelta, &kRuns, &kSparse, &kDictionary, &kRepeats, &kAlp,
                                     &kBins, &kTuples, &kExponents, &kChanges}) {
      if (const Buffer bytes = forced(*encoding, column); !bytes.empty()) {
        expect_look_ups(bytes, column, {}, random);
      }
    }
  });
}

// Long enough for stored ranks, and read in pieces as the encodings above them do.
TEST(NumberConformance, BinsAreExactInPiecesOfAnySize) {
  Random random = seeded_random();
  for (const double mean : {0.3, 5.0, 900.0, 1e6, 1e15}) {
    const TestColumn column = column_of<std::uint64_t>(3 * 8192 + random() % 2, [&](auto) {
      return std::exponential_distribution(1 / mean)(random);
    });
    const Buffer bytes = forced(kBins, column);
    for_each_target([&] { expect_look_ups(bytes, column, {.untrusted = true}, random); });
    for (const std::size_t longest : {3, 300, 5000}) {
      const auto decoder = open_untrusted(bytes, column.type, column.count());
      Buffer out;
      for (std::size_t begin = 0, some = 0; begin < column.count(); begin += some) {
        some = std::min<std::size_t>(1 + random() % longest, column.count() - begin);
        decoder->read(begin, some, out.renew(some * column.type.width));
        ASSERT_EQ(std::memcmp(out.data(), column.at(begin), out.size()), 0) << begin;
      }
    }
  }
}

TEST(NumberConformance, AFewRowsOfRepeatsNeedNoRoomForTheRest) {
  Random random = seeded_random();
  for (const std::size_t period : {7, 300, 5000}) {
    const TestColumn column = column_of<std::uint64_t>(65'536, [&](std::size_t i) {
      return i % 9001 == 9000 ? random() : (i % period) * (i % period) * 0x9E37'79B9'7F4A'7C15;
    });
    const Buffer bytes = forced(kRepeats, column);
    for_each_target([&] { expect_look_ups(bytes, column, {}, random); });

    const testing::AuditedMemory audited(column.bytes.size() / 2);
    Reservation scratch(audited.memory());
    ByteReader reader(bytes.view());
    Buffer out;
    open_numbers(reader, column.type, column.count(), {.scratch = &scratch})
        ->read(60'000, 20, out.renew(20 * column.type.width));
    EXPECT_EQ(std::memcmp(out.data(), column.at(60'000), out.size()), 0);
  }
}

template <class T>
void check_every_number_of_bits(Random& random) {
  for (unsigned bits = 0; bits <= 8 * sizeof(T); ++bits) {
    SCOPED_TRACE(bits);
    const TestColumn column = column_of<T>(600, [&](std::size_t i) {
      return i % 2 == 0 ? low_bits(bits) : random() & low_bits(bits);
    });
    for (const Encoding* encoding : {&kBitPacked, &kBins}) {
      conforms(column, Answers(column, random), [&] { return forced(*encoding, column); });
    }
  }
}

TEST(NumberConformance, PackingIsExactForEveryNumberOfBits) {
  Random random = seeded_random();
  check_every_number_of_bits<std::uint8_t>(random);
  check_every_number_of_bits<std::uint16_t>(random);
  check_every_number_of_bits<std::uint32_t>(random);
  check_every_number_of_bits<std::uint64_t>(random);
}

TEST(NumberConformance, SumsOfManyLargeValuesDoNotWrap) {
  const auto check = [&]<class T>(T highest, std::size_t count = 200'000) {
    // Nearly all are the highest, and the one zero makes packing use every bit.
    const TestColumn column =
        column_of<T>(count, [&](std::size_t i) { return i == 0 ? 0 : highest; });
    for (const Encoding* encoding : {&kPlain, &kBitPacked, &kRuns, &kSparse, &kDivisor}) {
      const Buffer bytes = forced(*encoding, column);
      for_each_target([&] {
        NumberSum sum;
        open_untrusted(bytes, column.type, count)->add_to(sum);
        EXPECT_TRUE(sum.integer == Int256(highest) * (count - 1)) << encoding->name;
      });
    }
  };
  check(std::numeric_limits<std::uint8_t>::max());
  check(std::numeric_limits<std::uint16_t>::max());
  check(std::numeric_limits<std::uint32_t>::max());
  check(std::numeric_limits<std::uint64_t>::max());
  for (unsigned bits = 2; bits < 32; ++bits) {
    check(static_cast<std::uint32_t>(low_bits(bits)), 5000);
  }
}

// Whatever opens must be safe to use, and must gather what it reads.
void use_damaged(const Buffer& bytes, const TestColumn& column) {
  const std::size_t count = column.count();
  const testing::AuditedMemory audited(64 * 1024 +
                                       16 * count * std::max<std::size_t>(4, column.type.width));
  Reservation scratch(audited.memory());
  std::unique_ptr<NumberDecoder> decoder;
  const auto error =
      testing::error_of([&] { decoder = open_untrusted(bytes, column.type, count, &scratch); });
  if (error) {
    EXPECT_EQ(error, ErrorCode::corrupt);
    return;
  }
  Buffer values;
  decoder->read(0, count, values.renew(column.bytes.size()));
  Buffer out;
  const std::uint32_t last = static_cast<std::uint32_t>(count) - 1;
  decoder->gather({&last, 1}, out.renew(column.type.width));
  EXPECT_EQ(std::memcmp(out.data(), values.data() + last * out.size(), out.size()), 0);
  decoder->match({{1, 100}}, out.renew<std::uint8_t>(count));
  NumberSum sum;
  decoder->add_to(sum);
}

TEST(NumberConformance, DamagedStreamsAreRefusedOrSafeToRead) {
  Random random = seeded_random();
  const auto count = [&] { return 1 + random() % 700; };
  for_each_column(random, count, [&](const TestColumn& column) {
    for (const Encoding* encoding : all_encodings()) {
      SCOPED_TRACE(encoding->name);
      const Buffer sound = forced(*encoding, column);
      for (int attempt = 0; attempt < 16 && !sound.empty(); ++attempt) {
        Buffer damaged;
        damaged.append(sound.data(), sound.size());
        // Most of the structure is near the start.
        const std::size_t reach = std::min(sound.size(), attempt % 2 == 0 ? 64 : sound.size());
        const auto change = random() % 2 == 0 ? 1U << (random() % 8) : random();
        damaged.data()[random() % reach] ^= static_cast<std::byte>(change);
        use_damaged(damaged, column);
      }
    }
  });
}

// Verified bytes are later opened as trusted, so they must then give the same values.
TEST(NumberConformance, DamagedRestartPointsAreRefusedOrHarmless) {
  Random random = seeded_random();
  int refused = 0;
  for_each_long_stream(random, [&](const Encoding& encoding, const TestColumn& column) {
    SCOPED_TRACE(encoding.name);
    const Buffer sound = forced(encoding, column);
    for_each_target([&] {
      for (int attempt = 0; attempt < 8; ++attempt) {
        Buffer damaged;
        damaged.append(sound.data(), sound.size());
        // The points of `delta` come last.
        const std::size_t reach = attempt % 2 == 0 ? 64 : sound.size();
        damaged.data()[sound.size() - 1 - random() % reach] ^=
            static_cast<std::byte>(1U << (random() % 8));
        for (const bool check : {true, false}) {
          const DecodeOptions options{.untrusted = true, .check_restarts = check};
          TestColumn read{"", column.type};
          ByteReader reader(damaged.view());
          std::unique_ptr<NumberDecoder> decoder;
          if (const auto error = testing::error_of(
                  [&] { decoder = open_numbers(reader, column.type, column.count(), options); })) {
            EXPECT_EQ(error, ErrorCode::corrupt);
            ++refused;
            continue;
          }
          decoder->read(0, column.count(), read.bytes.renew(column.bytes.size()));
          expect_look_ups(damaged, read, check ? DecodeOptions{} : options, random);
        }
      }
    });
  });
  EXPECT_GT(refused, 0);
}

TEST(NumberConformance, APayloadCutShortIsRefused) {
  Random random = seeded_random();
  for_each_column(
      random, [] { return 300; },
      [&](const TestColumn& column) {
        for (const Encoding* encoding : all_encodings()) {
          if (Buffer bytes = forced(*encoding, column); !bytes.empty()) {
            const std::uint64_t size = random() % (load<std::uint64_t>(bytes.data()) >> 8);
            store(bytes.data(), size << 8 | static_cast<EncodingId>(encoding->id));
            EXPECT_EQ(
                testing::error_of([&] { open_untrusted(bytes, column.type, column.count()); }),
                ErrorCode::corrupt)
                << encoding->name;
          }
        }
      });
}

}  // namespace
}  // namespace colstash::detail::numbers
