// Every version must read the files in version-*/. Add files there; never change or remove one.
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <regex>
#include <set>

#include "blockstore/disk/scratch_directory.h"
#include "colstash/inspect.h"
#include "colstash/saved.h"
#include "digest.h"
#include "golden_job.h"
#include "golden_records.h"
#include "golden_schema.h"
#include "serde/block/block_data.h"
#include "serde/encodings/features.h"
#include "serde/encodings/numbers/encoding.h"
#include "serde/encodings/strings/encoding.h"
#include "serde/schema/types.h"

namespace colstash::test {
namespace {

using Path = std::filesystem::path;

Path version_directory(std::uint32_t version) {
  return Path(PROJECT_ROOT) / "tests/golden" / detail::message("version-", version);
}

std::vector<Path> golden_blocks() {
  std::vector<Path> paths;
  for (std::uint32_t version = 1; version <= kFormatVersion; ++version) {
    for (const auto& file : std::filesystem::directory_iterator(version_directory(version))) {
      if (file.path().extension() == ".block") {
        paths.push_back(file.path());
      }
    }
  }
  return paths;
}

TEST(Golden, BlocksHoldWhatWasPutIntoThem) {
  for (const Path& path : golden_blocks()) {
    const Block block = open_block_file(path);
    const Lines rows = read_lines(block.scan({.as = block.schema()}));
    EXPECT_EQ("." + digest(block.schema(), rows), path.stem().extension()) << path;
  }
}

TEST(Golden, BlocksAreCopiedAsTheyAreAndSlicedIntoTheNewestVersion) {
  for (const Path& path : golden_blocks()) {
    SCOPED_TRACE(path);
    const Block block = open_block_file(path);
    EXPECT_EQ(path.parent_path(), version_directory(format_version(block)));
    const Block copy = adopt(bytes_of(block));
    EXPECT_EQ(format_version(copy), format_version(block));
    Lines rows;
    for (std::size_t chunk = 0; chunk < block.chunk_count(); ++chunk) {
      const Block slice = adopt(bytes_of(block.slice(chunk, chunk + 1)));
      EXPECT_TRUE(block.chunk_count() == 1 || format_version(slice) == kFormatVersion);
      std::ranges::copy(read_lines(slice.scan({.as = block.schema()})), std::back_inserter(rows));
    }
    EXPECT_EQ(rows, read_lines(copy.scan({.as = block.schema()})));
  }
}

TEST(Golden, BlocksSurviveASpillAndASave) {
  const colstash::testing::ScratchDirectory scratch;
  Store store({.spill_dir = scratch.path(), .threads = 1});
  for (std::uint32_t version = 1; version <= kFormatVersion; ++version) {
    const BlockBytes bytes =
        bytes_of(SavedDataset(version_directory(version) / "records").block(0));
    std::size_t taken = 0;
    const ByteSource source = [&](std::span<std::byte> room) {
      room[0] = bytes.at(taken++);
      return std::size_t{1};
    };
    const std::string name = std::to_string(version);
    store.adopt({name, 0}, source, Level::disk_only);
    store.find(name).value().save(Path(scratch.path()) / name);
    EXPECT_EQ(bytes_of(SavedDataset(Path(scratch.path()) / name).block(0)), bytes);
  }
}

TEST(Golden, AChangedByteIsAnErrorInEveryVersion) {
  for (const Path& path : golden_blocks()) {
    const BlockBytes bytes = bytes_of(open_block_file(path));
    for (std::size_t at = 0; at < bytes.size(); at += 1 + at / 16) {
      for (const std::size_t place : {at, bytes.size() - 1 - at}) {
        BlockBytes changed = bytes;
        changed[place] ^= std::byte{3};
        ASSERT_THROW(open_as_file(changed).verify(), Error) << path << " at " << place;
        ASSERT_THROW(adopt(changed), Error) << path << " at " << place;
      }
    }
  }
}

bool announces(const Block& block, const std::string& feature) {
  const detail::Bytes table = detail::data_of(block)->footer().type_table();
  return std::string_view(reinterpret_cast<const char*>(table.data()), table.size())
             .find(static_cast<char>(feature.size()) + feature) != std::string_view::npos;
}

bool shows(const Block& block, const std::string& encoding) {
  const std::regex word("\\b" + encoding + "\\b");
  for (std::size_t chunk = 0; chunk < block.chunk_count(); ++chunk) {
    const ChunkInfo info = inspect_chunk(block, chunk);
    if (std::ranges::any_of(info.columns, [&](const ColumnInfo& column) {
          return std::regex_search(column.encoding, word);
        })) {
      return true;
    }
  }
  return false;
}

TEST(Golden, ABlockNamesTheNewEncodingsThatItUses) {
  std::map<std::string, std::size_t> files;  // that show each feature
  for (std::size_t id = 0; id < detail::UsedEncodings().size(); ++id) {
    files[detail::feature_name(static_cast<detail::EncodingId>(id))] = 0;
  }
  files.erase("");
  for (const Path& path : golden_blocks()) {
    const Block block = open_block_file(path);
    const bool needs_none = format_version(block) == 1 || path.stem().stem() == "ints";
    for (auto& [feature, count] : files) {
      const bool shown = shows(block, feature.substr(feature.find('.') + 1));
      EXPECT_TRUE(announces(block, feature) ? !needs_none : !shown) << path << ": " << feature;
      count += shown ? 1 : 0;
    }
  }
  for (const auto& [feature, count] : files) {
    EXPECT_NE(count, 0U) << feature << " has no file";
  }
}

TEST(Golden, SavedRecordsReadBack) {
  for (std::uint32_t version = 1; version <= kManifestVersion; ++version) {
    std::vector<golden::Everything> records;
    const Block block = SavedDataset(version_directory(version) / "records").block(0);
    for (const golden::Everything& record : block.records<golden::Everything>()) {
      records.push_back(record);
    }
    EXPECT_TRUE(records == golden::records());
  }
}

TEST(Golden, EveryMemberOfAFieldReadsBack) {
  const std::vector<Path> paths = golden_blocks();
  const auto found = std::ranges::find(paths, Path("every-type"),
                                       [](const Path& path) { return path.stem().stem(); });
  ASSERT_NE(found, paths.end());
  EXPECT_EQ(open_block_file(*found).schema(), golden::every_type());
}

void add_types(const Field& field, std::set<Type>& types) {
  types.insert(field.type);
  for (const Field& child : field.children) {
    add_types(child, types);
  }
}

TEST(Golden, EveryTypeHasAFile) {
  std::set<Type> types;
  for (const Path& path : golden_blocks()) {
    add_types(open_block_file(path).schema(), types);
  }
  EXPECT_EQ(types.size(), static_cast<std::size_t>(detail::kLastType) + 1);
}

template <class T>
std::vector<T> records_of(const Dataset& dataset) {
  std::vector<T> records;
  for (const T& record : dataset.records<T>()) {
    records.push_back(record);
  }
  return records;
}

// A stage is found only if its directory's name, its files' names and its key are all as they were.
TEST(Golden, AnInterruptedJobComputesOnlyWhatItHadNotFinished) {
  for (std::uint32_t version = 1; version <= kManifestVersion; ++version) {
    const colstash::testing::ScratchDirectory scratch;
    std::filesystem::copy(version_directory(version) / "checkpoints", scratch.path(),
                          std::filesystem::copy_options::recursive);
    Store store({.threads = 1});
    Job job = store.job(scratch.path(), golden::job_id());
    Lines computed;
    const golden::Stages stages =
        golden::run_stages(job, [&](const std::string& part) { computed.push_back(part); });

    EXPECT_EQ(computed, Lines{golden::kUnfinishedPart});
    EXPECT_TRUE(records_of<golden::Everything>(stages.records) == golden::records());
    EXPECT_TRUE(records_of<golden::Alternative>(stages.alternatives) == golden::alternatives());
    EXPECT_EQ(records_of<std::int64_t>(stages.numbers), (std::vector<std::int64_t>{0, 1, 2}));
    std::vector<double> sizes;
    for (const auto& shape : stages.shapes.records<std::unique_ptr<golden::Shape>>()) {
      sizes.push_back(shape ? shape->size() : 0);
    }
    EXPECT_EQ(sizes, (std::vector<double>{9, 0, 2.5}));
    job.succeed();
    EXPECT_EQ(scratch.entries(), Lines{});
  }
}

// Version 1 recorded nothing of what a stage was made from, and learns it when it is first loaded.
TEST(Golden, CheckpointsResumeOnlyUntilAnEarlierStageChanges) {
  for (std::uint32_t version = 1; version <= kManifestVersion; ++version) {
    for (const bool same_rows : {true, false}) {
      const colstash::testing::ScratchDirectory scratch;
      std::filesystem::copy(version_directory(version) / "checkpoints", scratch.path(),
                            std::filesystem::copy_options::recursive);
      const auto run = [&](const std::function<void(Job&)>& after_records) {
        Store store({.threads = 1});
        Job job = store.job(scratch.path(), golden::job_id());
        const auto records = [&] {
          return same_rows ? golden::records() : decltype(golden::records()){};
        };
        job.stage("records", records, {.version = "3"});
        after_records(job);
      };
      run([](Job& /*job*/) {});
      run([&](Job& job) {
        job.stage("Alternatives", golden::alternatives);
        EXPECT_EQ(job.why_computed("Alternatives").value_or("loaded"),
                  same_rows ? "loaded" : "stage 'records' has changed");
      });
      run([&](Job& job) {
        job.stage("Alternatives", golden::alternatives, {.fingerprint = {{"a helper", "1"}}});
        EXPECT_EQ(job.why_computed("Alternatives"), "a helper is new");
      });
    }
  }
}

TEST(Golden, EveryEncodingHasAFile) {
  std::set<std::string> of_numbers;
  std::set<std::string> of_strings;
  for (const Path& path : golden_blocks()) {
    const Block block = open_block_file(path);
    const ColumnInfo column = inspect_chunk(block, 0).columns[0];
    const std::string outermost = column.encoding.substr(0, column.encoding.find('('));
    if (column.name == "x") {
      (column.type == "string" ? of_strings : of_numbers).insert(outermost);
    }
  }
  for (const auto* encoding : detail::numbers::all_encodings()) {
    EXPECT_TRUE(of_numbers.contains(std::string(encoding->name))) << "numbers: " << encoding->name;
  }
  for (const auto* encoding : detail::strings::encodings()) {
    EXPECT_TRUE(of_strings.contains(std::string(encoding->name))) << "strings: " << encoding->name;
  }
}

}  // namespace
}  // namespace colstash::test
