// Floats, on a thread that has changed its rounding mode, its traps or its treatment of subnormals.
#include <bit>
#include <cfenv>
#include <cmath>
#include <cstring>
#include <functional>
#include <limits>
#include <random>
#include <set>

#ifdef __x86_64__
#include <pmmintrin.h>
#elif defined(__aarch64__)
#include <fpu_control.h>
#endif

#include "serde/records/round_trip.h"

namespace colstash {
namespace {

struct ThreadState {
  const char* name;
  void (*enter)();
};

std::vector<ThreadState> thread_states() {
  return {
      {"Downward", [] { std::fesetround(FE_DOWNWARD); }},
      {"Upward", [] { std::fesetround(FE_UPWARD); }},
      {"TowardZero", [] { std::fesetround(FE_TOWARDZERO); }},
      {"Trapping",
       [] { ::feenableexcept(FE_INVALID | FE_OVERFLOW | FE_UNDERFLOW | FE_DIVBYZERO); }},
#ifdef __x86_64__
      {"FlushToZero", [] { _mm_setcsr(_mm_getcsr() | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON); }},
#elif defined(__aarch64__)
      {"FlushToZero",
       [] {
         fpu_control_t control = 0;
         _FPU_GETCW(control);
         _FPU_SETCW(control | 1U << 24);
       }},
#endif
  };
}

/// The thread's settings, without its exception flags.
std::vector<int> settings() {
  std::vector<int> found{std::fegetround(), ::fegetexcept()};
#ifdef __x86_64__
  found.push_back(static_cast<int>(_mm_getcsr() & ~_MM_EXCEPT_MASK));
#elif defined(__aarch64__)
  fpu_control_t control = 0;
  _FPU_GETCW(control);
  found.push_back(static_cast<int>(control));
#endif
  return found;
}

template <class T>
std::string bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string bytes_of(const Block& block) {
  std::string bytes;
  block.write([&](std::span<const std::byte> part) {
    bytes.append(reinterpret_cast<const char*>(part.data()), part.size());
  });
  return bytes;
}

class FloatState : public ::testing::TestWithParam<ThreadState> {
 protected:
  /// Also checks that `work` leaves the state as it found it.
  template <class Work>
  static auto in_state(const Work& work) {
    struct Restore {
      ~Restore() { std::fesetenv(FE_DFL_ENV); }
    } const restore;
    std::feclearexcept(FE_ALL_EXCEPT);
    GetParam().enter();
    const std::vector<int> before = settings();
    auto result = work();
    EXPECT_EQ(settings(), before);
    return result;
  }

  /// Everything that can be asked of a column must have the same bits in either state.
  template <class Float>
  static void expect_unaffected(const std::vector<Float>& values) {
    constexpr std::size_t kChunkRows = 3000;
    const Block block = block_of(values, kChunkRows);
    EXPECT_TRUE(in_state([&] { return bytes_of(block_of(values, kChunkRows)); }) ==
                bytes_of(block));

    const std::vector<Float> read = in_state([&] { return read_all<Float>(block); });
    ASSERT_EQ(read.size(), values.size());
    EXPECT_EQ(std::memcmp(read.data(), values.data(), values.size() * sizeof(Float)), 0);

    std::vector<Scalar> operands{0, Decimal::parse("16.94"), Decimal::parse("1e300")};
    for (std::size_t row = 0; row < values.size(); row += 397) {
      operands.emplace_back(values[row]);
    }
    const auto answers = [&] {
      std::vector<std::string> found;
      for (const Scalar& result : {block.sum("value"), block.min("value"), block.max("value")}) {
        found.push_back(bytes_of(result.as_double()));
        found.push_back(result.to_string());
      }
      for (const Scalar& operand : operands) {
        for (const Op op : {Op::equal, Op::less}) {
          found.push_back(std::to_string(block.count({{"value", op, operand}})));
        }
      }
      return found;
    };
    EXPECT_EQ(in_state(answers), answers());
  }

  template <class Float>
  static void expect_unaffected_columns() {
    using Limits = std::numeric_limits<Float>;
    std::mt19937_64 random(6);
    const auto number = [&] { return static_cast<Float>(random() % 1'000'000); };
    const std::vector<Float> odd{Limits::quiet_NaN(),
                                 Limits::signaling_NaN(),
                                 Limits::infinity(),
                                 -Limits::infinity(),
                                 Limits::max(),
                                 Limits::denorm_min(),
                                 -0.0};
    const std::vector<std::function<Float()>> columns{
        [&] { return number() / 100; },
        [&] { return static_cast<float>(number()) / 7; },
        [&] { return Limits::max() / (2 + number()); },
        [&] { return Limits::denorm_min() * number(); },
        [&] { return Float{1} / 10; },
        [&] { return odd[random() % odd.size()]; },
        [&] { return random() % 50 == 0 ? odd[random() % odd.size()] : number() / 100; },
    };
    for (std::size_t column = 0; column < columns.size(); ++column) {
      SCOPED_TRACE(column);
      std::vector<Float> values(7000);
      std::ranges::generate(values, columns[column]);
      expect_unaffected(values);
    }
  }
};

TEST_P(FloatState, PricesReadBackAndAreFound) {
  std::vector<double> prices;
  for (std::size_t row = 0; row < 100'000; ++row) {
    prices.push_back(static_cast<double>(100'000 + (row * 7919 % 100'000)) / 100.0);
  }
  const Block block = block_of(prices, 65'536);
  EXPECT_TRUE(in_state([&] { return read_all<double>(block); }) == prices);
  EXPECT_EQ(in_state([&] { return block.count({{"value", Op::equal, 1656.94}}); }), 1U);
}

TEST_P(FloatState, DoesNotAffectDoubles) {
  expect_unaffected_columns<double>();
}

TEST_P(FloatState, DoesNotAffectSingles) {
  expect_unaffected_columns<float>();
}

TEST_P(FloatState, DoesNotAffectFloatOperandsOfIntegers) {
  using Limits = std::numeric_limits<double>;
  const Block block = block_of(std::vector{-1, 0, 1});
  const auto count = [&](Op op, const Scalar& operand) {
    return in_state([&] { return block.count({{"value", op, operand}}); });
  };
  EXPECT_EQ(count(Op::equal, Limits::denorm_min()), 0U);
  EXPECT_EQ(count(Op::greater, -Limits::denorm_min()), 2U);
  EXPECT_EQ(count(Op::less, Limits::quiet_NaN()), 3U);
}

TEST_P(FloatState, DoesNotAffectTheChoiceOfEncodingForText) {
  const std::vector<Person> records = people(5000);
  const auto encode = [&] { return bytes_of(block_of(records, 2000)); };
  EXPECT_TRUE(in_state(encode) == encode());
}

TEST_P(FloatState, IsInForceWhileTheHostsCodeRuns) {
  struct Manager final : MemoryManager {
    bool reserve(std::uint64_t /*bytes*/) override {
      seen.insert(settings());
      return true;
    }
    void release(std::uint64_t /*bytes*/) noexcept override { seen.insert(settings()); }
    std::uint64_t limit() const noexcept override { return 1 << 20; }

    std::set<std::vector<int>> seen;
  };
  const auto manager = std::make_shared<Manager>();
  const std::vector<int> hosts = in_state([&] {
    BlockWriter writer(schema_of<Person>(), {.manager = manager});
    for (const Person& person : people(5000)) {
      EXPECT_TRUE(writer.append(person));
    }
    EXPECT_TRUE(writer.finish());
    return settings();
  });
  EXPECT_EQ(manager->seen, std::set{hosts});
}

INSTANTIATE_TEST_SUITE_P(Changed, FloatState, ::testing::ValuesIn(thread_states()),
                         [](const auto& test) { return test.param.name; });

}  // namespace
}  // namespace colstash
