#include "serde/encodings/strings/zstd_frames.h"

#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <bit>

#include "colstash/detail/reservation.h"

namespace colstash::detail::strings {
namespace {

// Level 1 is quicker to write, and on prose a tenth larger. Levels above 3 take twice as long.
constexpr int kLevel = 3;
// Shorter matches save next to nothing, and take a tenth of the time to decode.
constexpr int kShortestMatch = 6;

// Of the larger of the level's two hash tables. The other is half as large.
int hash_bits(std::size_t piece) {
  const auto bits = static_cast<int>(std::bit_width(piece));
  return std::max(std::clamp(bits - 2, 8, 15), bits - 4);
}

// The stable interface takes no allocator, so this is held in the reservation while the library
// allocates for itself: its tables, its list of a block's matches and literals, and its coders.
std::size_t working_memory(std::size_t piece) {
  constexpr std::size_t kFixed = std::size_t{32} << 10;
  return kFixed + (std::size_t{6} << hash_bits(piece)) + 4 * std::min(piece, kZstdPiece);
}

void require_memory(bool granted) {
  if (!granted) {
    fail(ErrorCode::out_of_memory, "Zstandard could not allocate its working memory");
  }
}

bool ran_out_of_memory(std::size_t result) {
  return ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation;
}

}  // namespace

std::size_t zstd_piece_for(double count, double text_bytes) {
  constexpr double kValues = 256;
  const auto wanted = static_cast<std::size_t>(kValues * text_bytes / std::max(count, 1.0));
  return std::bit_ceil(std::clamp(wanted, kZstdPiece, kLongestZstdPiece));
}

void ZstdWriter::Free::operator()(ZSTD_CCtx* context) const {
  ZSTD_freeCCtx(context);
}

ZstdWriter::ZstdWriter(std::size_t size, std::size_t piece_size, Reservation* scratch, Buffer& out)
    : longest_piece_(std::min(size, piece_size)),
      scratch_(scratch),
      out_(out),
      next_offset_(out.size() + sizeof(std::uint32_t)) {
  const std::size_t frames = (size + piece_size - 1) / piece_size;
  store(out.extend<std::uint32_t>(frames + 1), std::uint32_t{0});
  frames_start_ = out.size();
}

void ZstdWriter::create_context() {
  context_.reset(ZSTD_createCCtx());
  require_memory(context_ != nullptr);
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, kLevel);
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_minMatch, kShortestMatch);
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_hashLog, hash_bits(longest_piece_));
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_chainLog, hash_bits(longest_piece_) - 1);
}

void ZstdWriter::append(std::string_view piece) {
  const std::size_t start = out_.size();
  const std::size_t room = ZSTD_compressBound(piece.size());
  std::byte* frame = out_.extend(room);
  // A refusal is not heeded: a chunk that is made again must get the same bytes, whatever is free.
  if (scratch_ != nullptr) {
    scratch_->hold(working_memory(longest_piece_));
  }
  if (!context_) {
    create_context();
  }
  const std::size_t size = ZSTD_compress2(context_.get(), frame, room, piece.data(), piece.size());
  // With room for the worst case, nothing else can go wrong.
  require_memory(ZSTD_isError(size) == 0);
  out_.resize(start + size);
  store(out_.data() + next_offset_, static_cast<std::uint32_t>(out_.size() - frames_start_));
  next_offset_ += sizeof(std::uint32_t);
}

ZstdFrames::ZstdFrames(ByteReader& payload, std::size_t count)
    : offsets_(payload.take((count + 1) * sizeof(std::uint32_t))),
      frames_(payload.take(offset(count))) {}

void ZstdFrames::decode(std::size_t frame, char* out, std::size_t size) const {
  const std::size_t begin = offset(frame);
  const std::size_t end = offset(frame + 1);
  require_sound(begin + sizeof(std::uint32_t) <= end && end <= frames_.size(),
                "the offsets of Zstandard frames are out of order or range");
  // Some builds of the library would also read the formats that came before the standard.
  const std::byte* bytes = frames_.data() + begin;
  require_sound(load<std::uint32_t>(bytes) == ZSTD_MAGICNUMBER, "a Zstandard frame is not one");
  const std::size_t result = ZSTD_decompress(out, size, bytes, end - begin);
  require_memory(!ran_out_of_memory(result));
  require_sound(result == size, "a Zstandard frame does not decode to its size");
}

}  // namespace colstash::detail::strings
