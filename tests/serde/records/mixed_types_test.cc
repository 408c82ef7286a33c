#include <map>
#include <memory>
#include <thread>
#include <variant>

#include "serde/records/round_trip.h"

namespace colstash {
namespace {

struct Cat {
  std::string name;

  bool operator==(const Cat& other) const = default;
};
COLSTASH_RECORD(Cat, name)

struct Dog {
  std::string name;

  bool operator==(const Dog& other) const = default;
};
COLSTASH_RECORD(Dog, name)

using Pet = std::variant<Cat, Dog>;

TEST(Variants, OneAlternativeMakesAHomogeneousBlockThatReadsAsThatType) {
  const std::vector<Pet> pets(10, Dog{"Rex"});
  const Block block = block_of(pets);
  EXPECT_TRUE(block.homogeneous());
  expect_records(block, pets);
  expect_records(block, std::vector<Dog>(10, {"Rex"}));
  expect_records(block_of(std::vector<Dog>(10, {"Rex"})), pets);
}

TEST(Variants, OneOddRecordAnywhereMakesAMixedBlock) {
  for (std::size_t odd = 0; odd < 7; ++odd) {
    std::vector<Pet> pets(7, Cat{"Tom"});
    pets[odd] = Dog{"Tom"};
    const Block block = block_of(pets);
    EXPECT_FALSE(block.homogeneous());
    expect_records(block, pets);
    expect_unreadable<Cat>(block, {"Dog"});
  }
}

TEST(Variants, AlternativesMatchByNameInAnyOrderAndAmongOthers) {
  const Block block = block_of(std::vector<Pet>{Cat{"a"}, Dog{"b"}});
  expect_records<std::variant<Dog, Person, Cat>>(block, {Cat{"a"}, Dog{"b"}});
  expect_unreadable<std::variant<Cat, Person>>(block, {"Dog"});
}

enum class Suit { hearts, spades };
enum class Rank { ace, king };

TEST(Variants, EnumsOfOneWidthAreNotConfused) {
  const Block block = block_of(std::vector<std::variant<Suit, Rank>>{Suit::spades, Rank::ace});
  expect_records<std::variant<Rank, int, Suit>>(block, {Suit::spades, Rank::ace});
}

TEST(Variants, ARepeatedTypeKeepsItsPlace) {
  using Twice = std::variant<int, int>;
  expect_round_trip<Twice>({Twice(std::in_place_index<1>, 5), Twice(std::in_place_index<0>, 5)});
}

TEST(Variants, AlternativesHaveNamesThatNoCompilerChanges) {
  using All = std::variant<std::monostate, long long, std::string, Suit, std::vector<Person>,
                           std::map<int, std::optional<Cat>>, std::pair<float, Pet>, DenseVector>;
  std::vector<std::string> names;
  for (const Field& alternative : schema_of<All>().children) {
    names.push_back(alternative.name);
  }
  EXPECT_EQ(names, (std::vector<std::string>{"null", "int64", "string", "Suit", "list<Person>",
                                             "map<int32, Cat?>",
                                             "tuple<float32, variant<Cat, Dog>>", "DenseVector"}));
}

struct Impostor {
  std::string name;
};
COLSTASH_RECORD_AS(Impostor, "Cat", name)

TEST(Variants, TwoTypesOfOneNameAreRefused) {
  expect_error(ErrorCode::invalid_argument, {"Impostor", "'Cat'"},
               [] { schema_of<std::variant<Cat, Impostor>>(); });
}

struct Expression {
  Expression() = default;
  Expression(const Expression&) = delete;
  Expression& operator=(const Expression&) = delete;
  virtual ~Expression() = default;

  virtual std::string text() const = 0;
};

using Tree = std::unique_ptr<Expression>;

struct Literal : Expression {
  explicit Literal(int number = 0) : value(number) {}
  std::string text() const override { return std::to_string(value); }

  int value;
};
COLSTASH_RECORD(Literal, value)

struct Noted {
  virtual ~Noted() = default;

  std::string note = "+";
};

// Its Expression is neither at the start of the object nor at a fixed offset.
struct Addition : Noted, virtual Expression {
  std::string text() const override { return "(" + left->text() + note + right->text() + ")"; }

  Tree left;
  Tree right;
};
COLSTASH_RECORD(Addition, note, left, right)

struct NeverAdded : Literal {};

Tree literal(int value) {
  return std::make_unique<Literal>(value);
}

Tree add(Tree left, Tree right) {
  auto addition = std::make_unique<Addition>();
  addition->left = std::move(left);
  addition->right = std::move(right);
  return addition;
}

template <class Pointer>
std::string text_of(RecordRange<Pointer> trees) {
  std::string text;
  for (const Pointer& tree : trees) {
    text += (tree ? tree->text() : "null") + " ";
  }
  return text;
}

class Hierarchies : public testing::Test {
 protected:
  Hierarchies() {
    add_subclass<Expression, Literal>();
    add_subclass<Expression, Addition>();
  }

  BlockWriter writer_{schema_of<Tree>(), {}, {.rows = 2}};
};

TEST_F(Hierarchies, SubclassesNullsAndTreesSurviveInEitherPointer) {
  ASSERT_TRUE(writer_.append(literal(1)));
  ASSERT_TRUE(writer_.append(literal(2)));
  ASSERT_TRUE(writer_.append(Tree()));
  ASSERT_TRUE(writer_.append(add(literal(3), literal(4))));
  ASSERT_TRUE(writer_.append(add(add(literal(5), literal(6)), literal(7))));
  const Block block = writer_.finish().value();
  EXPECT_FALSE(block.homogeneous());
  EXPECT_EQ(text_of(block.records<Tree>()), "1 2 null (3+4) ((5+6)+7) ");
  EXPECT_EQ(text_of(block.records<std::shared_ptr<const Expression>>()),
            "1 2 null (3+4) ((5+6)+7) ");
}

TEST_F(Hierarchies, OneSubclassMakesAHomogeneousBlock) {
  ASSERT_TRUE(writer_.append(literal(1)));
  EXPECT_TRUE(writer_.finish()->homogeneous());
}

TEST_F(Hierarchies, RecordsAreTakenBackWithTheirClasses) {
  ASSERT_TRUE(writer_.append(literal(1)));
  ASSERT_TRUE(writer_.append(literal(2)));
  ASSERT_TRUE(writer_.append(add(literal(3), literal(4))));
  EXPECT_EQ(text_of(RecordRange<Tree>(std::move(writer_).take_back())), "1 2 (3+4) ");
}

TEST_F(Hierarchies, ASubclassNeverAddedFailsByNameAndIsNotSliced) {
  expect_error(ErrorCode::type_mismatch, {"NeverAdded", "add_subclass"},
               [&] { (void)writer_.append(add(literal(1), std::make_unique<NeverAdded>())); });
  ASSERT_TRUE(writer_.append(literal(2)));
  EXPECT_EQ(text_of(writer_.finish()->records<Tree>()), "2 ");

  BlockWriter literals(schema_of<Literal>());
  expect_error(ErrorCode::type_mismatch, {"NeverAdded", "slice"},
               [&] { (void)literals.append<Literal>(NeverAdded()); });
}

TEST_F(Hierarchies, ATreeDeeperThanTheLimitIsRefused) {
  Tree tree = literal(0);
  for (std::size_t depth = 0; depth < limits::kNesting; ++depth) {
    tree = add(std::move(tree), literal(1));
  }
  expect_error(ErrorCode::limit_exceeded, {"64"}, [&] { (void)writer_.append(tree); });
}

TEST_F(Hierarchies, AreFoundInsideOtherTypesAndAsColumns) {
  using Row = std::pair<int, std::optional<std::vector<Tree>>>;
  std::vector<Row> rows(2);
  rows[1].second.emplace().push_back(add(literal(1), literal(2)));
  const Block block = block_of(rows);
  EXPECT_EQ(read_all<Row>(block).at(1).second->at(0)->text(), "(1+2)");
  auto tiles = block.column<std::optional<std::vector<Tree>>>("second");
  EXPECT_EQ((*tiles.begin())[1]->at(0)->text(), "(1+2)");
}

struct OtherLiteral : Literal {};
COLSTASH_RECORD_AS(OtherLiteral, "Literal", value)

TEST_F(Hierarchies, TwoSubclassesOfOneNameAreRefused) {
  expect_error(ErrorCode::already_exists, {"OtherLiteral", "'Literal'"},
               [] { add_subclass<Expression, OtherLiteral>(); });
}

TEST_F(Hierarchies, AStoredClassThatTheReaderLacksIsNamed) {
  expect_unreadable<Tree>(block_of(std::vector<Pet>{Cat{}}), {"Cat"});
}

struct Event {
  virtual ~Event() = default;
  virtual int kind() const { return -1; }
};
COLSTASH_RECORD(Event)

template <int kKind>
struct Numbered : Event {
  int kind() const override { return kKind; }
};
COLSTASH_RECORD(Numbered<0>)
COLSTASH_RECORD(Numbered<1>)
COLSTASH_RECORD(Numbered<2>)

template <int kKind>
void add_and_use() {
  add_subclass<Event, Numbered<kKind>>();
  const std::vector<std::shared_ptr<Event>> events{std::make_shared<Numbered<kKind>>(),
                                                   std::make_shared<Event>()};
  const auto read = read_all<std::shared_ptr<Event>>(block_of(events));
  EXPECT_EQ(read.at(0)->kind(), kKind);
  EXPECT_EQ(read.at(1)->kind(), -1);
}

TEST(Subclasses, AreAddedFromAnyThreadAndADeclaredBaseNeedsNoAdding) {
  const std::jthread first(add_and_use<0>);
  const std::jthread second(add_and_use<1>);
  const std::jthread again(add_and_use<1>);
  add_and_use<2>();
}

}  // namespace
}  // namespace colstash
