// Every encoding in the table inherits these tests.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <map>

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

template <class T>
void check_every_number_of_bits(Random& random) {
  for (unsigned bits = 0; bits <= 8 * sizeof(T); ++bits) {
    SCOPED_TRACE(bits);
    const TestColumn column = column_of<T>(600, [&](std::size_t i) {
      return i % 2 == 0 ? low_bits(bits) : random() & low_bits(bits);
    });
    conforms(column, Answers(column, random), [&] { return forced(kBitPacked, column); });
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
