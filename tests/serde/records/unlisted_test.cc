// Members that a declaration leaves out.
#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <variant>

#include "serde/records/round_trip.h"

namespace colstash {
namespace {

/// Remembers its length, in what would otherwise be padding.
struct Text {
  std::string letters;
  std::int32_t number = 0;
  mutable std::int32_t known_length = -1;

  std::int32_t length() const {
    if (known_length < 0) {
      known_length = static_cast<std::int32_t>(letters.size());
    }
    return known_length;
  }
};
COLSTASH_RECORD(Text, letters, number)

struct Page {
  Text title;
  std::array<Text, 1> notes;
};
COLSTASH_RECORD(Page, title, notes)

/// Puts texts of 1 to 5 letters into records with `wrap`, and finds each again with `unwrap`.
template <class Wrap, class Unwrap>
void expect_own_lengths(Wrap wrap, Unwrap unwrap) {
  using Record = decltype(wrap(Text()));
  std::vector<Record> records;
  for (std::size_t length = 1; length <= 5; ++length) {
    records.push_back(wrap(Text{.letters = std::string(length, 'x')}));
  }
  const Block block = block_of(records);
  std::vector<std::int32_t> lengths;
  for (const Record& record : block.records<Record>()) {
    lengths.push_back(unwrap(record).length());
  }
  EXPECT_EQ(lengths, (std::vector{1, 2, 3, 4, 5})) << type_text(block.schema());
}

TEST(UnlistedMembers, DoNotPassFromRecordToRecordAtAnyDepth) {
  const auto itself = [](const Text& text) -> const Text& { return text; };
  const auto first = [](const auto& holder) -> const Text& { return std::get<0>(holder); };
  const auto target = [](const auto& holder) -> const Text& { return *holder; };
  expect_own_lengths([](const Text& text) { return text; }, itself);
  expect_own_lengths([](const Text& text) { return std::pair(text, 0); }, first);
  expect_own_lengths([](const Text& text) { return std::array{text}; }, first);
  expect_own_lengths([](const Text& text) { return std::variant<Text, int>(text); }, first);
  expect_own_lengths([](const Text& text) { return std::optional(text); }, target);
  expect_own_lengths([](const Text& text) { return std::make_unique<Text>(text); }, target);
  expect_own_lengths([](const Text& text) { return std::vector{text}; },
                     [](const auto& texts) -> const Text& { return texts.at(0); });
  expect_own_lengths([](const Text& text) { return Page{text, {}}; },
                     [](const Page& page) -> const Text& { return page.title; });
}

TEST(UnlistedMembers, DoNotPassFromTileToTileOfAColumn) {
  const std::vector<Page> pages{{{"a"}, {}}, {{"bb"}, {}}};
  std::vector<std::int32_t> lengths;
  for (const std::span<const Text> titles : block_of(pages, 1).column<Text>("title")) {
    for (const Text& title : titles) {
      lengths.push_back(title.length());
    }
  }
  EXPECT_EQ(lengths, (std::vector{1, 2}));
}

struct Sourced {
  int number = 0;
  std::string source = "unknown";
};
COLSTASH_RECORD(Sourced, number)

TEST(UnlistedMembers, HaveTheirDefaultsAfterARecordIsMovedFrom) {
  const std::vector<Sourced> read = read_all<Sourced>(block_of(std::vector<Sourced>(2)));
  ASSERT_EQ(read.size(), 2);
  EXPECT_EQ(read[1].source, "unknown");
}

struct Square {
  explicit Square(int length) : side(length), area(length * length) {}

  int side;
  int area;
};
COLSTASH_RECORD(Square, side)

TEST(UnlistedMembers, AreComputedByTheConstructorOfEachRecord) {
  EXPECT_EQ(read_all<Square>(block_of(std::vector{Square(2), Square(3)})).at(1).area, 9);
}

struct Padded {
  bool flag = false;
  std::optional<std::string> text;
  std::variant<int, Person> either;
  std::map<int, std::vector<int>> lists;
  std::unique_ptr<int> pointer;
  Person person;
};
COLSTASH_RECORD(Padded, person, flag, text, either, lists, pointer)

struct Locked {
  int number = 0;
  std::mutex lock;
};
COLSTASH_RECORD(Locked, number)

struct Pair {
  int listed = 0;
  int unlisted = 0;
};
struct Derived : Pair {};
COLSTASH_RECORD(Derived, listed)

// Memory is still reused wherever that is safe.
static_assert(detail::Codec<Padded>::reusable() && detail::Codec<LabeledPoint>::reusable());
static_assert(detail::Codec<SparseMatrix>::reusable());
static_assert(!detail::Codec<Locked>::reusable() && !detail::Codec<Derived>::reusable());

template <class Element, class Label>
struct LabelledList : std::vector<Element> {
  Label label;
};
template <class Key, class Value>
struct MapWithDefault : std::map<Key, Value> {
  Value fallback;
};

// Stored as containers, they would lose a member that nobody chose to leave out.
static_assert(!Storable<LabelledList<int, std::string>> && !Storable<MapWithDefault<int, int>>);

}  // namespace
}  // namespace colstash
