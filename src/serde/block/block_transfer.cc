// Moves blocks as bytes, without encoding them again.
#include <algorithm>
#include <set>

#include "colstash/inspect.h"
#include "serde/block/block_data.h"
#include "serde/block/charged_buffer.h"
#include "serde/block/error_context.h"
#include "serde/block/footer_builder.h"
#include "serde/block/memory_sink.h"
#include "serde/block/segment_loader.h"

namespace colstash {
namespace detail {
namespace {

class ForwardingSink final : public BlockSink {
 public:
  ForwardingSink(const ByteSink& sink, const std::function<void(const Footer&)>& on_footer)
      : sink_(sink), on_footer_(on_footer) {}

  void append(Bytes segment) override { sink_(segment); }
  std::shared_ptr<const BlockData> finish(Bytes footer) override {
    sink_(footer);
    on_footer_(Footer(footer));
    return nullptr;
  }

 private:
  const ByteSink& sink_;
  const std::function<void(const Footer&)>& on_footer_;
};

bool is_slice(const Block& block) {
  return block.chunk_count() != data_of(block)->footer().chunk_count();
}

// Chunks name dictionaries by id, so a slice keeps the ids and leaves out those it does not need.
std::shared_ptr<const BlockData> copy_slice(const Block& block, BlockSink& sink) {
  SegmentLoader loader(*data_of(block));
  ChargedBuffer spare(data_of(block)->memory());
  const Footer footer = data_of(block)->footer();
  const std::size_t end = first_chunk_of(block) + block.chunk_count();
  std::set<std::uint64_t> needed;
  for (std::size_t index = first_chunk_of(block); index < end; ++index) {
    const ChunkSummary summary = footer.summary(footer.chunk(index));
    needed.insert(summary.dictionaries.begin(), summary.dictionaries.end());
  }

  FooterBuilder builder(&spare.reservation);
  for (const std::uint64_t id : needed) {
    const SegmentEntry entry = footer.dictionary(id);
    builder.skip_to_dictionary(id);
    builder.add_dictionary(loader.load(entry, spare.buffer), {entry.rows, entry.decoded_bytes},
                           sink);
  }
  for (std::size_t index = first_chunk_of(block); index < end; ++index) {
    const SegmentEntry entry = footer.chunk(index);
    builder.add_chunk(loader.load(entry, spare.buffer), {entry.rows, entry.decoded_bytes},
                      footer.summary(entry), footer.outline(entry, block.schema()).bytes(), sink);
  }
  builder.build(footer.type_table(), spare.buffer);
  return sink.finish(spare.buffer.view());
}

std::shared_ptr<const BlockData> copy_segments(const Block& block, BlockSink& sink) {
  const BlockData& data = *data_of(block);
  if (is_slice(block)) {
    return copy_slice(block, sink);
  }
  for_each_segment(data, [&](Bytes segment) { sink.append(segment); });
  return sink.finish(data.footer().bytes());
}

// Reads in steps, so that a damaged size cannot make it allocate much more than really arrives.
void receive(const ByteSource& source, std::uint64_t size, Buffer& out) {
  constexpr std::uint64_t kStep = std::uint64_t{1} << 20;
  while (out.size() < size) {
    const std::size_t step = std::min(size - out.size(), kStep);
    for (std::span<std::byte> room(out.extend(step), step); !room.empty();) {
      const std::size_t received = source(room);
      if (received > room.size()) {
        fail(ErrorCode::invalid_argument,
             "the source claims more bytes than it was given room for");
      }
      require_sound(received != 0, "it is cut short");
      room = room.subspan(received);
    }
  }
}

// Reads the word that follows the first `offset` bytes of `out`, which is the size of them all.
void receive_sized(const ByteSource& source, std::size_t offset, Buffer& out) {
  receive(source, offset + sizeof(std::uint64_t), out);
  const auto size = load<std::uint64_t>(out.data() + offset);
  require_sound(size % kFormatAlignment == 0, "a segment has an impossible size");
  receive(source, size, out);
}

bool same_bytes(const SegmentEntry& first, const SegmentEntry& second) {
  return first.size == second.size && first.checksum == second.checksum;
}

// Leaves the footer in `piece`.
void receive_segments(const ByteSource& source, BlockSink& sink, Buffer& piece) {
  receive(source, kHeaderSize, piece);
  const std::uint32_t version = header_version(piece.view());
  check_version(version);
  std::vector<SegmentEntry> received;
  while (true) {
    piece.clear();
    receive_sized(source, 0, piece);
    if (load<std::uint64_t>(piece.data()) == 0) {
      break;
    }
    SegmentEntry& entry = received.emplace_back();
    entry.size = piece.size();
    entry.checksum = checksum(piece.view());
    sink.append(piece.view());
  }
  receive_sized(source, sizeof(std::uint64_t), piece);
  check_footer_intact(piece.view());
  const Footer footer(piece.view());
  check_footer_structure(footer);
  require_sound(footer.version() == version, "its header is damaged");
  require_sound(std::ranges::equal(received, footer.segments(), same_bytes),
                "the data does not match its checksum");
}

// Errors are about the `original`, since that is what someone can mend.
void verify_copy(const std::shared_ptr<const BlockData>& copy, const std::string& original) {
  try {
    block_of(copy).verify();
  } catch (const Error& error) {
    const std::string_view problem = error.what();
    if (!problem.starts_with(copy->name())) {
      throw;
    }
    fail(error, original, problem.substr(copy->name().size()));
  }
}

}  // namespace

void for_each_segment(const BlockData& data, const std::function<void(Bytes)>& use) {
  SegmentLoader loader(data);
  ChargedBuffer spare(data.memory());
  for (const SegmentEntry& entry : data.footer().segments()) {
    use(loader.load(entry, spare.buffer));
  }
}

std::shared_ptr<const BlockData> copy_block(const Block& block, BlockSink& sink) {
  std::shared_ptr<const BlockData> copy = copy_segments(block, sink);
  if (!data_of(block)->trusted()) {
    verify_copy(copy, data_of(block)->name());
  }
  return copy;
}

void write_block(const Block& block, const ByteSink& sink,
                 const std::function<void(const Footer&)>& on_footer) {
  sink(block_header(is_slice(block) ? kFormatVersion : data_of(block)->footer().version()));
  ForwardingSink forward(sink, on_footer);
  copy_segments(block, forward);
}

std::shared_ptr<const BlockData> adopt_block(const ByteSource& source, BlockSink& sink,
                                             const Memory& memory) {
  constexpr const char* kIncoming = "the incoming block";
  std::shared_ptr<const BlockData> data;
  try {
    ChargedBuffer piece(memory);
    receive_segments(source, sink, piece.buffer);
    data = sink.finish(piece.buffer.view());
  } catch (const Error& error) {
    rethrow_about(error, kIncoming);
  }
  if (data) {
    verify_copy(data, kIncoming);
  }
  return data;
}

}  // namespace detail

Block Block::read(const ByteSource& source, Memory memory) {
  detail::MemorySink sink(memory);
  return detail::block_of(detail::adopt_block(source, sink, memory));
}

void Block::write(const ByteSink& sink) const {
  detail::write_block(*this, sink, [](const detail::Footer& /*footer*/) {});
}

}  // namespace colstash
