#include "samples.h"

#include <array>
#include <cmath>
#include <limits>

#include "golden_schema.h"
#include "serde/column/column_filling.h"
#include "serde/random_data.h"
#include "serde/sample_blocks.h"

namespace colstash::test {
namespace {

using detail::message;

// More than one frame of bit-packed values, and a tail.
constexpr std::size_t kNumberRows = 1100;
constexpr std::size_t kStringRows = 300;

// A random number that depends only on its arguments (SplitMix64's finaliser).
std::uint64_t noise(std::uint64_t row, std::uint64_t stream = 0) {
  std::uint64_t bits = (row + 1) * 0x9E37'79B9'7F4A'7C15 + stream * 0x1234'5678'9ABC'DEF1;
  bits = (bits ^ (bits >> 30)) * 0xBF58'476D'1CE4'E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D0'49BB'1331'11EB;
  return bits ^ (bits >> 31);
}

template <class T, class Value>
Sample numbers(std::string name, Type type, Value value, std::size_t rows = kNumberRows) {
  return {std::move(name), table({field("x", type)}), rows, [value](Column& root, std::size_t row) {
            detail::buffers_of(root.child(0)).values.push(static_cast<T>(value(row)));
          }};
}

Sample strings(std::string name, const std::function<std::string(std::size_t)>& value,
               std::size_t rows = kStringRows) {
  return {std::move(name), table({field("x", Type::string)}), rows,
          [value](Column& root, std::size_t row) { push_string(root.child(0), value(row)); }};
}

std::string drawn_from(std::string_view alphabet, std::size_t size, std::size_t row) {
  std::string text;
  for (std::size_t i = 0; i < size; ++i) {
    text += alphabet[noise(row, i) % alphabet.size()];
  }
  return text;
}

std::string random_bytes(std::size_t size, std::size_t row) {
  std::string text;
  for (std::size_t i = 0; i < size; ++i) {
    text += static_cast<char>(noise(row, i));
  }
  return text;
}

std::string sentence(std::size_t row) {
  constexpr std::array kWords{"quick ",  "parcels ", "arrive ", "before ", "the ",  "final ",
                              "orders ", "sleep ",   "above ",  "even ",   "bold ", "requests "};
  std::string text;
  for (std::size_t i = 0; i < 3 + noise(row) % 5; ++i) {
    text += kWords[noise(row, i + 1) % kWords.size()];
  }
  return text;
}

// Rows that are near each other have names in common, and others have none.
std::string recent_names(std::size_t row, std::size_t count) {
  std::string text = drawn_from("0123456789", 2, row);
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t name = (row * count + i) / 12 + noise(row, i) % 6;
    text += " " + drawn_from("aeinorst", 12 + noise(name) % 16, name);
  }
  return text;
}

void add_integers(std::vector<Sample>& samples) {
  using Row = std::size_t;
  using Wide = std::array<std::uint64_t, 2>;
  const auto add = [&](std::string name, const std::function<std::uint64_t(Row)>& value) {
    samples.push_back(numbers<std::uint64_t>(std::move(name), Type::int64, value));
  };
  samples.push_back(
      numbers<std::uint64_t>("random", Type::uint64, [](Row row) { return noise(row); }, 40));
  samples.push_back(
      numbers<std::uint8_t>("flags", Type::boolean, [](Row row) { return noise(row) % 2; }));
  samples.push_back(
      numbers<std::int16_t>("shorts", Type::int16, [](Row row) { return noise(row) % 100 - 50; }));
  samples.push_back(
      numbers<std::int32_t>("ints", Type::int32, [](Row row) { return noise(row) % 5000; }));
  samples.push_back(numbers<Wide>("narrow-decimals", Type::decimal128,
                                  [](Row row) { return Wide{noise(row) % 999, 0}; }));
  samples.push_back(numbers<Wide>(
      "wide-decimals", Type::decimal128, [](Row row) { return Wide{noise(row), row % 3}; }, 200));
  add("same", [](Row /*row*/) { return 42; });
  add("counter", [](Row row) { return 1000 - 3 * row; });
  add("longs", [](Row row) { return noise(row) % 300; });
  add("outliers", [](Row row) { return noise(row) % (row % 40 == 7 ? 1'000'000'000 : 32); });
  add("multiples", [](Row row) { return noise(row) % 900 * 86'400; });
  add("rising", [](Row row) { return row * 1'000'003 + noise(row) % 8; });
  add("runs", [](Row row) { return noise(row / 50); });
  add("short-runs", [](Row row) { return noise(row - noise(row / 4, 1) % 2 * (row % 4)); });
  add("mostly-zero", [](Row row) { return noise(row) % 50 == 0 ? noise(row, 1) : 0; });
  add("few", [](Row row) { return noise(noise(row) % 7); });
  add("cycle", [](Row row) { return noise(row % 211); });
  add("skewed", [](Row row) { return noise(row) % (2U << noise(row, 1) % 12); });
  samples.push_back(numbers<std::uint8_t>(
      "three-way", Type::uint8, [](Row row) { return (row + noise(row) % 20 / 19) % 3; }, 4000));
  // Long enough for restart points among differences, and among the ends of runs.
  samples.push_back(numbers<std::uint64_t>(
      "long-rising", Type::int64, [](Row row) { return row * 1'000'003 + noise(row) % 4; }, 4200));
  samples.push_back(numbers<std::uint32_t>(
      "many-runs", Type::uint32, [](Row row) { return noise((row + noise(row / 4) % 2) / 4); },
      17'000));
}

void add_floats(std::vector<Sample>& samples) {
  const auto price = [](std::size_t row) {
    return row % 300 == 5 ? std::numeric_limits<double>::infinity()
                          : static_cast<double>(noise(row) % 9000) / 100;
  };
  const auto single = [](std::size_t row) {
    return std::sqrt(static_cast<float>(noise(row) % 1'000'000));
  };
  samples.push_back(numbers<double>("prices", Type::float64, price));
  samples.push_back(numbers<float>("float-prices", Type::float32, price));
  samples.push_back(numbers<double>("measurements", Type::float64, [](std::size_t row) {
    return static_cast<double>(static_cast<std::int64_t>(noise(row))) / 3e18;
  }));
  samples.push_back(numbers<double>("widened", Type::float64, single, 400));
}

void add_strings(std::vector<Sample>& samples) {
  using Row = std::size_t;
  samples.push_back(strings("three", [](Row row) { return random_bytes(row + 1, row); }, 3));
  samples.push_back(strings("one-word", [](Row /*row*/) { return "same"; }));
  samples.push_back(strings("digests", [](Row row) { return random_bytes(8, row); }));
  samples.push_back(strings("blobs", [](Row row) { return random_bytes(noise(row) % 12, row); }));
  samples.push_back(
      strings("many-blobs", [](Row row) { return random_bytes(2 + noise(row) % 3, row); }, 4200));
  samples.push_back(strings("categories", [](Row row) { return sentence(noise(row) % 6); }));
  samples.push_back(strings("sentences", sentence, 1500));
  samples.push_back(strings("log-lines", [](Row row) { return recent_names(row, 3); }, 1500));
  samples.push_back(strings("reports", [](Row row) { return recent_names(row, 40); }, 120));
  samples.push_back(
      strings("hex", [](Row row) { return drawn_from("0123456789abcdef", 16, row); }));
  samples.push_back(strings("ids", [](Row row) { return message("id-", row * 7); }));
  samples.push_back(strings("file-names", [](Row row) {
    return row == 100 ? "readme"
                      : message("img_", 1000 + noise(row) % 9000, "_0", noise(row, 1) % 10, ".png");
  }));
  samples.push_back(strings("timed-lines", [](Row row) {
    constexpr std::array kMonths{"Jan", "Feb", "Mar"};
    return message(kMonths[row / 100], " ", 1 + row / 4 % 25, " ", row % 4 * 6, ":",
                   10 + noise(row) % 50, ":", 10 + noise(row, 1) % 50, " ",
                   drawn_from("0123456789ABCDEF", 20, row), " ", sentence(row));
  }));
  samples.push_back(strings("amounts", [](Row row) {
    return message(noise(row) % 2 == 0 ? "-" : "", noise(row, 1) % 1000, ".",
                   drawn_from("123456789", 1 + noise(row, 2) % 3, row), " USD");
  }));
  samples.push_back(
      strings("letters", [](Row row) { return drawn_from("ghijklmnopqrstuv", 16, row); }));
  samples.push_back(strings("sorted-paths", [](Row row) {
    return random_bytes(30, row / 20) + random_bytes(noise(row) % 4, row);
  }));
  samples.push_back(strings(
      "documents",
      [](Row row) {
        return random_bytes(3, row) + random_bytes(150, noise(row) % 3) + random_bytes(2, row);
      },
      100));
}

// Some values are in segments of their own, and some in their chunks.
Sample of_shared_values() {
  const auto value = [](std::size_t row) {
    return row % 4 == 0 ? sentence(row) : random_bytes(300, noise(row) % 3 + row / 30);
  };
  Sample sample = strings("long-repeats", value, 80);
  sample.chunk_rows = 20;
  return sample;
}

// A code fixes the region, and nearly the town; with the kind, it fixes the rate. Nulls go
// together.
Sample of_mappings() {
  const auto fill = [](Column& root, std::size_t row) {
    const std::uint64_t code = noise(row) % 40;
    const std::uint64_t kind = noise(row, 1) % 2;
    const std::uint64_t town = noise(row, 2) % 200 == 0 ? noise(row, 3) % 40 : code;
    const auto unless = [](bool null, auto value) {
      return null ? std::nullopt : std::optional(value);
    };
    push(root.child(0), unless(row % 500 == 9, static_cast<std::int16_t>(code)));
    push(root.child(1), std::optional(static_cast<std::uint8_t>(kind)));
    push(root.child(2), std::optional(message("region ", noise(code) % 30)));
    push(root.child(3), unless(row % 300 == 7, static_cast<std::int16_t>(noise(town) % 9000)));
    push(root.child(4), std::optional(static_cast<std::int16_t>(noise(2 * code + kind) % 9000)));
    push(root.child(5), unless(kind == 0, std::int8_t{1}));
  };
  return {"mappings",
          table({field("code", Type::int16, true), field("kind", Type::boolean, true),
                 field("region", Type::string, true), field("town", Type::int16, true),
                 field("rate", Type::int16, true), field("extra", Type::int8, true)}),
          8000, fill};
}

Sample of_formulas() {
  const auto fill = [](Column& root, std::size_t row) {
    const auto price = static_cast<std::int64_t>(100'000 + noise(row) % 900'000);
    const auto count = static_cast<std::int32_t>(1 + noise(row, 1) % 50);
    push(root.child(0), std::optional(static_cast<double>(price) / 100));
    push(root.child(1), row % 400 == 3 ? std::nullopt : std::optional(count));
    push(root.child(2), std::optional(price * count));
    push(root.child(3), row % 90 == 1 ? std::nullopt : std::optional(price * 825 / 10'000));
    push(root.child(4), std::optional(static_cast<double>(price + noise(row, 2) % 4) / 100));
  };
  return {"formulas",
          table({field("price", Type::float64, true), field("count", Type::int32, true),
                 field("cents", Type::int64, true), field("tax", Type::int64, true),
                 field("paid", Type::float64, true)}),
          kNumberRows, fill};
}

void add_nested(std::vector<Sample>& samples) {
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    const auto data = std::make_shared<RandomData>(seed);
    std::vector<Field> fields{data->make_field("a", 3), data->make_field("b", 2),
                              data->make_field("c", 1)};
    Schema schema =
        seed % 4 == 0 ? field("", Type::dense_union, false, fields) : table(fields, "Sample");
    samples.push_back({message("nested-", seed), std::move(schema), 50,
                       [data](Column& root, std::size_t /*row*/) { data->push_row(root); }, 30});
  }
}

// Large enough that each node of a chunk is a part.
void add_nested_in_parts(std::vector<Sample>& samples) {
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    const auto data = std::make_shared<RandomData>(100 + seed);
    const Field either = field("either", Type::dense_union, false,
                               {data->make_field("a", 2), data->make_field("b", 1)});
    const auto fill = [data](Column& root, std::size_t row) {
      data->push_row(root.child(0));
      data->push_row(root.child(1));
      detail::buffers_of(root.child(2)).values.push(std::uint64_t{noise(row)});
    };
    samples.push_back({message("parts-", seed),
                       table({either, data->make_field("c", 3), field("noise", Type::uint64)}), 620,
                       fill, 600});
  }
}

// Each chunk has a source of its own, and so other dictionaries.
Sample of_every_type() {
  constexpr std::size_t kChunkRows = 6;
  const std::array sources{std::make_shared<RandomData>(1), std::make_shared<RandomData>(2)};
  const auto fill = [sources](Column& root, std::size_t row) {
    for (std::size_t index = 0; index < root.children().size(); ++index) {
      Column& column = root.child(index);
      if (column.field().type == Type::fixed_binary) {
        push_string(column, random_bytes(static_cast<std::size_t>(column.field().size), row));
      } else {
        sources.at(row / kChunkRows)->push_row(column);
      }
    }
  };
  return {"every-type", golden::every_type(), sources.size() * kChunkRows, fill, kChunkRows};
}

}  // namespace

std::vector<Sample> make_samples() {
  std::vector<Sample> samples;
  add_integers(samples);
  add_floats(samples);
  add_strings(samples);
  samples.push_back(of_shared_values());
  samples.push_back(of_mappings());
  samples.push_back(of_formulas());
  add_nested(samples);
  add_nested_in_parts(samples);
  samples.push_back(of_every_type());
  return samples;
}

}  // namespace colstash::test
