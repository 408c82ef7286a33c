// Every version must read the files in version-*/. Add files there; never change or remove one.
#include <gtest/gtest.h>

#include <filesystem>
#include <set>

#include "colstash/inspect.h"
#include "colstash/saved.h"
#include "digest.h"
#include "golden_records.h"
#include "serde/encodings/numbers/encoding.h"
#include "serde/encodings/strings/encoding.h"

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

TEST(Golden, SavedRecordsReadBack) {
  for (std::uint32_t version = 1; version <= kFormatVersion; ++version) {
    std::vector<golden::Everything> records;
    const Block block = SavedDataset(version_directory(version) / "records").block(0);
    for (const golden::Everything& record : block.records<golden::Everything>()) {
      records.push_back(record);
    }
    EXPECT_TRUE(records == golden::records());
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
