#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "serde/format/footer_layout.h"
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

TEST(FormatPage, TheExampleIsWhatTheWriterWrites) {
  const auto fill = [](Column& root, std::size_t row) {
    detail::buffers_of(root.child(0)).values.push(std::int32_t{row == 0 ? 7 : 300});
  };
  EXPECT_EQ(bytes_of(make_block(table({field("age", Type::int32)}, "Pet"), 2, fill)),
            example_in_format_page());
}

constexpr std::size_t kFooter = 64;
constexpr std::size_t kTypeTable = 184;
constexpr std::size_t kSummaries = 199;

// The example, with `bytes` put into its type table at `offset`, as a later release might.
BlockBytes example_with(std::size_t offset, std::string_view bytes) {
  const auto grow = [&](std::byte& size) {
    size = static_cast<std::byte>(static_cast<std::size_t>(size) + bytes.size());
  };
  BlockBytes block = example_in_format_page();
  const detail::Bytes added = std::as_bytes(std::span(bytes));
  block.insert(block.begin() + static_cast<std::ptrdiff_t>(offset), added.begin(), added.end());
  const std::size_t trailer = block.size() - detail::kTrailerSize;
  grow(block[kFooter + offsetof(detail::FooterHead, size)]);
  grow(block[kFooter + offsetof(detail::FooterHead, type_table_size)]);
  grow(block[trailer + offsetof(detail::Trailer, footer_size)]);
  return block;
}

BlockBytes resealed(BlockBytes block) {
  const std::size_t trailer = block.size() - detail::kTrailerSize;
  detail::store(&block[trailer + offsetof(detail::Trailer, checksum)],
                detail::checksum(std::span(block).first(trailer).subspan(kFooter)));
  return block;
}

TEST(FormatPage, WhatFollowsTheFieldInTheTypeTableIsIgnored) {
  const Block block = adopt(resealed(example_with(kSummaries, "an index")));
  EXPECT_EQ(read_lines(block.scan()), (Lines{"{7}", "{300}"}));
  EXPECT_EQ(block.max("age"), 300);
  const BlockBytes slice = bytes_of(block.slice(0, 0));
  EXPECT_FALSE(
      std::ranges::search(slice, std::as_bytes(std::span(std::string_view("an index")))).empty());
}

TEST(FormatPage, ANewTypeIsRefusedByTheNameOfItsFeature) {
  constexpr std::size_t kTypeOfAge = 193;
  const std::string_view feature = "\7variant";
  BlockBytes block = example_with(kTypeTable + 1, feature);
  block[kTypeTable] = std::byte{1};
  block[kTypeOfAge + feature.size()] = std::byte{200};
  EXPECT_TRUE(fails_with(ErrorCode::unsupported, {"'variant'"}, [&] { adopt(resealed(block)); }));
}

}  // namespace
}  // namespace colstash::test
