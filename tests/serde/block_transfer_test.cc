#include <gtest/gtest.h>

#include <algorithm>

#include "memory/budget.h"
#include "serde/block/block_data.h"
#include "serde/format/footer_layout.h"
#include "serde/sample_blocks.h"

namespace colstash::test {
namespace {

Block small_block() {
  return block_of<std::string>(Type::string, {"id-1", "id-2", std::nullopt, "odd", "id-5"},
                               {.rows = 2});
}

void reseal_footer(BlockBytes& bytes) {
  std::byte* end = bytes.data() + bytes.size() - detail::kTrailerSize;
  auto trailer = detail::load<detail::Trailer>(end);
  trailer.checksum = detail::checksum({end + detail::kTrailerSize - trailer.footer_size, end});
  detail::store(end, trailer);
}

void expect_refusal(const BlockBytes& bytes) {
  EXPECT_THROW(adopt(bytes), Error);
  try {
    read_lines(open_as_file(bytes).scan());
    ADD_FAILURE() << "damage went unnoticed";
  } catch (const Error& error) {
    EXPECT_TRUE(std::string_view(error.what()).starts_with("sample.block")) << error.what();
  }
}

TEST(Transfer, AnAdoptedBlockHasTheSameBytesAndIsCharged) {
  const BlockBytes bytes = bytes_of(small_block());
  const auto budget = std::make_shared<detail::Budget>(1 << 20);
  const Block block = adopt(bytes, {budget});
  EXPECT_EQ(bytes_of(block), bytes);
  EXPECT_EQ(budget->used(), block.bytes());
  budget->set_limit(block.bytes());
  EXPECT_TRUE(fails_with(ErrorCode::over_budget, {}, [&] { adopt(bytes, {budget}); }));
  EXPECT_EQ(budget->used(), block.bytes());
}

TEST(Transfer, BlocksFollowEachOtherOnOneSource) {
  BlockBytes bytes = bytes_of(small_block());
  std::ranges::copy(bytes_of(small_block().slice(0, 1)), std::back_inserter(bytes));
  std::size_t position = 0;
  const ByteSource source = [&](std::span<std::byte> room) {
    room[0] = bytes.at(position++);
    return std::size_t{1};
  };
  EXPECT_EQ(Block::read(source).count(), 5U);
  EXPECT_EQ(Block::read(source).count(), 2U);
  EXPECT_EQ(position, bytes.size());
}

TEST(Transfer, EveryChangedByteAndEveryTruncationIsRefused) {
  const BlockBytes bytes = bytes_of(small_block());
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    SCOPED_TRACE(at);
    for (const std::byte flip : {std::byte{0x01}, std::byte{0x80}}) {
      BlockBytes changed = bytes;
      changed[at] ^= flip;
      expect_refusal(changed);
    }
    expect_refusal({bytes.begin(), bytes.begin() + static_cast<std::ptrdiff_t>(at)});
  }
}

TEST(Transfer, VerifyNamesTheDamagedChunkAndTheOthersStillRead) {
  BlockBytes bytes = bytes_of(small_block());
  bytes[detail::data_of(small_block())->footer().chunk(1).offset + 20] ^= std::byte{1};
  const Block block = open_as_file(bytes);
  EXPECT_TRUE(fails_with(ErrorCode::corrupt, {"sample.block, chunk 1: ", "checksum"},
                         [&] { block.verify(); }));
  EXPECT_EQ(read_lines(block.slice(2, 3).scan()), Lines{"{'id-5'}"});
}

TEST(Transfer, ANewerVersionIsRefusedAsSuchAndToldFromADamagedHeader) {
  const Block block = small_block();
  BlockBytes bytes = bytes_of(block);
  bytes[offsetof(detail::FileHeader, version)] = std::byte{3};
  EXPECT_TRUE(fails_with(ErrorCode::corrupt, {"sample.block", "header is damaged"},
                         [&] { open_as_file(bytes); }));

  const std::size_t footer = bytes.size() - detail::data_of(block)->footer().bytes().size();
  bytes[footer + offsetof(detail::FooterHead, version)] = std::byte{3};
  reseal_footer(bytes);
  EXPECT_TRUE(fails_with(ErrorCode::unsupported, {"version 3"}, [&] { adopt(bytes); }));
  EXPECT_TRUE(fails_with(ErrorCode::unsupported, {"sample.block", "version 3"},
                         [&] { open_as_file(bytes); }));
}

TEST(Transfer, AnUnknownFeatureIsRefusedByName) {
  const Block block = small_block();
  BlockBytes bytes = bytes_of(block);
  const detail::Footer footer = detail::data_of(block)->footer();
  const std::size_t type_table =
      bytes.size() - static_cast<std::size_t>(footer.bytes().data() + footer.bytes().size() -
                                              footer.type_table().data());
  std::memcpy(&bytes[type_table], "\x01\x04zstd", 6);
  reseal_footer(bytes);
  EXPECT_TRUE(fails_with(ErrorCode::unsupported, {"'zstd'"}, [&] { adopt(bytes); }));
}

}  // namespace
}  // namespace colstash::test
