#include "serde/sample_blocks.h"

#include <algorithm>

#include "colstash/detail/stager.h"
#include "serde/block/block_data.h"
#include "serde/column/column_filling.h"
#include "serde/column/column_rows.h"
#include "serde/schema/types.h"

namespace colstash::test {
namespace {

class BytesInMemory final : public detail::ByteStore {
 public:
  BytesInMemory(BlockBytes bytes, FileTraffic* traffic)
      : bytes_(std::move(bytes)), traffic_(traffic) {}

  std::uint64_t size() const override { return bytes_.size(); }
  void read(std::uint64_t offset, std::span<std::byte> out) const override {
    ASSERT_LE(offset + out.size(), bytes_.size());
    std::ranges::copy(std::span(bytes_).subspan(offset, out.size()), out.begin());
    if (traffic_ != nullptr) {
      traffic_->reads.push_back({offset, out.size()});
    }
  }
  void will_read(std::uint64_t offset, std::uint64_t size) const override {
    if (traffic_ != nullptr) {
      traffic_->hints.push_back({offset, size});
    }
  }

 private:
  BlockBytes bytes_;
  FileTraffic* traffic_;
};

std::string fixed_text(const Column& column, std::size_t row) {
  const detail::NumberType type = detail::number_type(column.field());
  const bool is_signed = type.kind == detail::NumberType::Kind::signed_integer;
  return detail::Int256::load(column.data() + row * type.width, type.width, is_signed).to_string();
}

}  // namespace

void push_string(Column& column, std::string_view value) {
  detail::ColumnBuffers& buffers = detail::buffers_of(column);
  if (buffers.offsets.empty()) {
    buffers.offsets.push(std::uint32_t{0});
  }
  buffers.values.append(value.data(), value.size());
  buffers.offsets.push(static_cast<std::uint32_t>(buffers.values.size()));
}

Block make_block(const Schema& schema, std::size_t rows,
                 const std::function<void(Column&, std::size_t)>& fill, ChunkLimits limits) {
  BlockWriter writer(schema, {}, limits);
  for (std::size_t row = 0; row < rows; ++row) {
    EXPECT_EQ(detail::Stager(writer).stage(
                  1, [&](Column& root, std::size_t /*count*/) { fill(root, row); }),
              1U);
  }
  return writer.finish().value();
}

std::string row_text(const Column& column, std::size_t row) {
  if (column.is_null(row)) {
    return "null";
  }
  std::string items;
  switch (column.layout()) {
    case Layout::fixed:
      return fixed_text(column, row);
    case Layout::bytes:
      return detail::message("'", column.string(row), "'");
    case Layout::list:
      for (std::size_t i = column.offsets()[row]; i < column.offsets()[row + 1]; ++i) {
        items += (items.empty() ? "" : " ") + row_text(column.child(0), i);
      }
      return "[" + items + "]";
    case Layout::record:
      for (const Column& child : column.children()) {
        items += (items.empty() ? "" : " ") + row_text(child, row);
      }
      return "{" + items + "}";
    case Layout::alternatives: {
      const Column& child = column.child(column.values<std::uint8_t>()[row]);
      return child.field().name + ":" + row_text(child, column.offsets()[row]);
    }
    case Layout::dictionary:
      return row_text(*column.dictionary(), detail::dictionary_index(column, row));
    default:
      return "a null column with a valid row";
  }
}

Lines read_lines(Scan scan) {
  Lines lines;
  for (const Column& batch : scan) {
    EXPECT_NE(batch.size(), 0U);
    for (std::size_t row = 0; row < batch.size(); ++row) {
      lines.push_back(row_text(batch, row));
    }
  }
  return lines;
}

BlockBytes bytes_of(const Block& block) {
  BlockBytes bytes;
  block.write([&](std::span<const std::byte> piece) {
    bytes.insert(bytes.end(), piece.begin(), piece.end());
  });
  return bytes;
}

Block adopt(const BlockBytes& bytes, Memory memory) {
  std::span<const std::byte> rest = bytes;
  return Block::read(
      [&](std::span<std::byte> room) {
        const std::size_t size = std::min({room.size(), rest.size(), std::size_t{1001}});
        std::ranges::copy(rest.first(size), room.begin());
        rest = rest.subspan(size);
        return size;
      },
      std::move(memory));
}

Block open_as_file(BlockBytes bytes, FileTraffic* traffic, Memory memory) {
  auto file = std::make_shared<BytesInMemory>(std::move(bytes), traffic);
  return detail::block_of(detail::open_block_data([file] { return file; }, "sample.block",
                                                  detail::Origin::outside, std::move(memory)));
}

testing::AssertionResult fails_with(ErrorCode code, const Lines& parts,
                                    const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    const std::string_view message = error.what();
    const bool has_parts = std::ranges::all_of(parts, [&](const std::string& part) {
      return message.find(part) != std::string_view::npos;
    });
    if (error.code() == code && has_parts) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure()
           << "code " << static_cast<int>(error.code()) << ": " << message;
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace colstash::test
