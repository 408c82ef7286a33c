// Descriptions, records, damage and exit statuses.
#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>
#include <variant>
#include <vector>

#include "colstash/inspect.h"
#include "colstash/records.h"
#include "colstash/saved.h"
#include "program.h"

struct Person {
  std::string id;
  std::optional<std::int32_t> age;
};
COLSTASH_RECORD(Person, id, age)

struct Cat {
  std::string name;
  std::int32_t lives;
};
COLSTASH_RECORD(Cat, name, lives)

struct Dog {
  std::string name;
  std::vector<Person> owners;
};
COLSTASH_RECORD(Dog, name, owners)

namespace colstash::testing {
namespace {

using nlohmann::json;
using Pet = std::variant<Cat, Dog>;

constexpr std::size_t kChunkRows = 1000;

// Ages fall from 0, and every tenth is unknown.
std::vector<Person> people(int count) {
  std::vector<Person> made;
  for (int index = 0; index < count; ++index) {
    made.push_back({"id-" + std::to_string(index), std::nullopt});
    if (index % 10 != 1) {
      made.back().age = -index;
    }
  }
  return made;
}

std::vector<Pet> pets() {
  return {Cat{"Tom", 9}, Dog{"Rex", {{"ann", 30}, {"bo", std::nullopt}}}};
}

template <class T>
Block block_of(const std::vector<T>& records) {
  BlockWriter writer(schema_of<T>(), {}, {.rows = kChunkRows});
  for (const T& record : records) {
    EXPECT_TRUE(writer.append(record));
  }
  return writer.finish().value();
}

class Reports : public BlockDump {
 protected:
  // Returns the paths of the block files, relative to the test's directory.
  template <class T>
  std::vector<std::string> save(const std::string& name,
                                const std::vector<std::vector<T>>& partitions) const {
    Manifest manifest{.schema = schema_of<T>()};
    std::vector<std::string> files;
    for (const std::vector<T>& records : partitions) {
      const Block block = block_of(records);
      manifest.blocks.push_back(write_saved_block(block, files.size(), [](auto /*bytes*/) {}));
      files.push_back(name + "/" + manifest.blocks.back().file);
      write(files.back(), block);
    }
    const std::vector<std::byte> bytes = manifest_bytes(manifest);
    write(name + "/manifest", {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    return files;
  }
  void write_damaged(const std::string& name, const std::vector<std::size_t>& chunks) const {
    const Block block = block_of(people(4000));
    write(name, block);
    for (const std::size_t chunk : chunks) {
      const ChunkInfo info = inspect_chunk(block, chunk);
      flip_byte(name, info.offset + (info.bytes / 2));
    }
  }
};

TEST_F(Reports, DescribeABlockForAPerson) {
  write("a.block", block_of(people(2500)));
  const std::string text = output_of("a.block");
  for (const char* part : {"format version 2, homogeneous", "2,500 rows in 3 chunks", "Person{",
                           "encodings", " 250  -2499 "}) {
    EXPECT_TRUE(contains(text, part));
  }
  EXPECT_FALSE(contains(text, "checksum"));
  EXPECT_TRUE(contains(output_of("a.block --chunks"), "a.block, chunk 2: 500 rows"));
}

TEST_F(Reports, ShowEveryVersion) {
  const std::string first = "'" GOLDEN "/version-1/records'";
  const std::string second = "'" GOLDEN "/version-2/records'";
  EXPECT_TRUE(contains(output_of(first + " --chunks"), "format version 1,"));
  EXPECT_TRUE(contains(output_of(second + " --chunks"), "format version 2,"));
  EXPECT_EQ(output_of(first + " --format jsonl"), output_of(second + " --format jsonl"));
  EXPECT_TRUE(contains(output_of("--verify '" GOLDEN "'"), "ok"));
}

TEST_F(Reports, TotalEachColumnOverChunksInJson) {
  write("a.block", block_of(people(2500)));
  const json report = json::parse(output_of("a.block --json --chunks --records 2 --verify"));
  EXPECT_EQ(report["version"], 1);
  EXPECT_EQ(report["ok"], true);
  const json& block = report["sources"].at(0);
  EXPECT_EQ(block["kind"], "block");
  EXPECT_EQ(block["rows"], 2500);
  EXPECT_EQ(block["bytes"], read("a.block").size());
  EXPECT_EQ(block["verified"], true);
  EXPECT_EQ(block["types"].at(0)["name"], "Person");
  EXPECT_EQ(block["records"].dump(), R"([{"age":0,"id":"id-0"},{"age":null,"id":"id-1"}])");

  const json& age = block["columns"].at(1);
  EXPECT_EQ(age["nulls"], 250);
  EXPECT_EQ(age["low"], -2499);
  EXPECT_EQ(age["high"], 0);
  EXPECT_FALSE(age["encodings"].empty());
  ASSERT_EQ(block["chunks"].size(), 3U);
  int bytes = 0;
  for (const json& chunk : block["chunks"]) {
    bytes += chunk["columns"].at(1)["bytes"].get<int>();
  }
  EXPECT_EQ(age["bytes"], bytes);
}

TEST_F(Reports, PrintMixedAndNestedRecordsInEveryFormat) {
  write("a.block", block_of(pets()));
  const std::string owners = R"([{"id":"ann","age":30},{"id":"bo","age":null}])";
  EXPECT_EQ(output_of("a.block --format jsonl"),
            "{\"value\":{\"Cat\":{\"name\":\"Tom\",\"lives\":9}}}\n"
            "{\"value\":{\"Dog\":{\"name\":\"Rex\",\"owners\":" +
                owners + "}}}\n");
  EXPECT_EQ(output_of("a.block --format csv --records 1"),
            "(type),name,lives,owners\nCat,Tom,9,\n");
  const std::string text = output_of("a.block --records all");
  EXPECT_TRUE(contains(text, "format version 2, mixed"));
  EXPECT_TRUE(contains(text, "  Cat     Tom       9\n  Dog     Rex          " + owners + "\n"));
}

TEST_F(Reports, ShowOnlyTheColumnsAskedForInThatOrder) {
  write("a.block", block_of(people(3)));
  EXPECT_EQ(output_of("--columns age,id a.block --format csv"), "age,id\n0,id-0\n,id-1\n-2,id-2\n");
  EXPECT_EQ(output_of("a.block --columns id,id --format csv --records 1"), "id,id\nid-0,id-0\n");
  EXPECT_EQ(json::parse(output_of("a.block --columns age --json"))["sources"][0]["columns"].size(),
            1U);
}

TEST_F(Reports, ReadADatasetAsOneTable) {
  save<Person>("people", {people(2), {}, people(3)});
  EXPECT_TRUE(contains(output_of("people"), "5 rows in 3 blocks"));
  EXPECT_EQ(output_of("people --records 3 --columns id --format csv"), "id\nid-0\nid-1\nid-0\n");
  EXPECT_EQ(output_of("people --verify"), "people: ok, 5 rows in 3 blocks, 2 chunks\n");
}

TEST_F(Reports, FindEverythingInATree) {
  save<Person>("tree/job/first", {people(2)});
  save<Pet>("tree/job/second", {{Cat{"Kit", 7}}, pets()});
  write("tree/job/third/unfinished.block", block_of(people(7)));
  const json sources = json::parse(output_of("tree --json"))["sources"];
  ASSERT_EQ(sources.size(), 3U);
  EXPECT_EQ(sources[1]["homogeneous"], false);
  EXPECT_EQ(sources[1]["blocks"][0]["homogeneous"], true);
  EXPECT_EQ(sources[1]["types"][0]["rows"], 2);
  EXPECT_EQ(sources[2]["rows"], 7);
  EXPECT_EQ(run("tree --format csv").status, 2) << "their columns differ";
}

TEST_F(Reports, VerifyNamesEveryDamagedChunk) {
  write_damaged("a.block", {1, 3});
  write("b.block", block_of(people(1)));
  const Outcome outcome = run("--verify a.block b.block");
  EXPECT_EQ(outcome.status, 1);
  for (const char* part : {"a.block: FAILED, 2 problems", "chunk 1", "chunk 3", "b.block: ok"}) {
    EXPECT_TRUE(contains(outcome.out, part));
  }
  const json report = json::parse(run("--verify --json a.block").out);
  EXPECT_EQ(report["ok"], false);
  ASSERT_EQ(report["sources"][0]["errors"].size(), 2U);
  EXPECT_EQ(report["sources"][0]["errors"][1]["chunk"], 3);
}

TEST_F(Reports, VerifyNamesEveryMissingCutOrSwappedFile) {
  const auto files = save<Person>("people", {people(1), people(2), people(3), people(4)});
  std::filesystem::remove(path(files[0]));
  write(files[1], read(files[1]).substr(0, 20));
  write(files[2], read(files[3]));
  const Outcome outcome = run("--verify people");
  EXPECT_EQ(outcome.status, 1);
  for (std::size_t index = 0; index < files.size(); ++index) {
    EXPECT_EQ(static_cast<bool>(contains(outcome.out, files[index])), index != 3) << outcome.out;
  }
  flip_byte("people/manifest", 30);
  EXPECT_TRUE(contains(run("--verify people").out, "people/manifest"));
}

TEST_F(Reports, DamageIsNeverPassedOverInSilence) {
  write_damaged("a.block", {1});
  const Outcome records = run("a.block --format jsonl", "wc -l");
  EXPECT_EQ(records.status, 1);
  EXPECT_EQ(records.out, "1000\n");
  EXPECT_TRUE(contains(records.err, "chunk 1"));
  const Outcome description = run("a.block");
  EXPECT_EQ(description.status, 1);
  EXPECT_TRUE(contains(description.out, "DAMAGED"));
}

TEST_F(Reports, WhatIsNotOursGetsOneLineAndStatusOne) {
  write("empty/.keep", "");
  write("notes.txt", std::string(500, 'x'));
  write("nothing.block", "");
  for (const char* name : {"missing", "empty", "notes.txt", "nothing.block"}) {
    const Outcome outcome = run(name);
    EXPECT_EQ(outcome.status, 1) << name;
    EXPECT_EQ(outcome.out, "");
    EXPECT_TRUE(contains(outcome.err, name));
    EXPECT_EQ(outcome.err.find('\n'), outcome.err.size() - 1) << outcome.err;
  }
}

TEST_F(Reports, BadUsageGetsStatusTwo) {
  write("a.block", block_of(people(1)));
  for (const char* arguments :
       {"", "a.block --bogus", "a.block --records", "a.block --records -1", "a.block --records 1x",
        "a.block --format xml", "a.block --json --format csv", "a.block --columns height"}) {
    const Outcome outcome = run(arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_EQ(outcome.out, "") << arguments;
    EXPECT_TRUE(contains(outcome.err, "block-dump: "));
  }
  EXPECT_TRUE(contains(run("a.block --columns height").err, "'height'; it has id, age"));
  EXPECT_TRUE(contains(output_of("--help"), "--verify"));
}

TEST_F(Reports, EndQuietlyOnAClosedPipeButNotOnAFullDisk) {
  write("a.block", block_of(people(30'000)));
  const Outcome piped = run("a.block --format jsonl", "head -n 1");
  EXPECT_EQ(piped.status, 0);
  EXPECT_EQ(piped.out, "{\"id\":\"id-0\",\"age\":0}\n");
  EXPECT_EQ(piped.err, "");

  write_damaged("b.block", {0});
  EXPECT_EQ(run("--verify --format jsonl a.block b.block", "head -n 1").status, 1);

  const Outcome full = run("a.block >/dev/full");
  EXPECT_EQ(full.status, 1);
  EXPECT_TRUE(contains(full.err, "cannot write the output"));
}

}  // namespace
}  // namespace colstash::testing
