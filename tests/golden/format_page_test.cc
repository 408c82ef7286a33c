#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

#include "serde/sample_blocks.h"

namespace colstash::test {
namespace {

// The lines of the page's `hexdump` listing are an offset, bytes, and a remark after '#'.
BlockBytes example_in_format_page() {
  std::ifstream page(PROJECT_ROOT "/docs/format.md");
  std::string line;
  while (std::getline(page, line) && line != "```hexdump") {
  }
  BlockBytes bytes;
  while (std::getline(page, line) && line != "```") {
    std::istringstream words(line.substr(0, line.find('#')));
    if (std::size_t offset = 0; words >> offset) {
      EXPECT_EQ(offset, bytes.size()) << line;
    }
    for (unsigned byte = 0; words >> std::hex >> byte;) {
      bytes.push_back(static_cast<std::byte>(byte));
    }
  }
  return bytes;
}

TEST(FormatPage, TheExampleDecodes) {
  const Block block = adopt(example_in_format_page());
  EXPECT_EQ(type_text(block.schema()), "Pet{age: int32}");
  EXPECT_TRUE(block.homogeneous());
  EXPECT_EQ(read_lines(block.scan()), (Lines{"{7}", "{300}"}));
}

}  // namespace
}  // namespace colstash::test
