#include "serde/encodings/strings/line_decoder.h"

#include <algorithm>

#include "serde/encodings/numbers.h"

namespace colstash::detail::strings {

void write_pieces(std::span<const LineSpan> pieces, const Attempt& attempt, Buffer& out) {
  write_varint(out, pieces.size());
  Buffer scratch(attempt.scratch);
  auto* amounts = scratch.extend<std::uint32_t>(pieces.size());
  std::ranges::transform(pieces, amounts, &LineSpan::ends);
  encode_numbers({kUint32, amounts, pieces.size()}, attempt.inner(0), out);
  std::ranges::transform(pieces, amounts, &LineSpan::bytes);
  encode_numbers({kUint32, amounts, pieces.size()}, attempt.inner(1), out);
}

LineDecoder::LineDecoder(ByteReader& payload, std::size_t count, const DecodeOptions& options)
    : RangeDecoder(count, options.scratch),
      pieces_(payload.varint()),
      totals_(options.scratch),
      cached_text_(options.scratch),
      cached_ends_(options.scratch) {
  // Every piece but the last holds at least this many bytes and separators.
  constexpr std::uint64_t kLeastPiece = 256;
  const std::uint64_t most_text =
      options.untrusted ? std::min(options.max_bytes, kMostText) : kMostText;
  require_sound(pieces_ >= 1 && pieces_ <= (most_text + count) / kLeastPiece + 1,
                "strings are in no pieces, or too many");
  Buffer ends(options.scratch);
  Buffer bytes(options.scratch);
  for (Buffer* amounts : {&ends, &bytes}) {
    open_numbers(payload, kUint32, pieces_, options)
        ->read(0, pieces_, amounts->extend<std::uint32_t>(pieces_));
  }
  auto* totals = totals_.extend<LineSpan>(pieces_ + 1);
  totals[0] = {};
  std::uint64_t all_ends = 0;
  std::uint64_t all_bytes = 0;
  for (std::size_t piece = 0; piece < pieces_; ++piece) {
    all_ends += ends.data<std::uint32_t>()[piece];
    all_bytes += bytes.data<std::uint32_t>()[piece];
    totals[piece + 1] = {static_cast<std::uint32_t>(all_ends),
                         static_cast<std::uint32_t>(all_bytes)};
  }
  require_sound(all_ends == count, "the pieces of strings do not add up to their count");
  require_text_fits(all_bytes, options);
}

std::size_t LineDecoder::piece_that_ends(std::size_t row) const {
  const std::span<const LineSpan> after = totals_.view<LineSpan>().subspan(1);
  return static_cast<std::size_t>(std::ranges::upper_bound(after, row, {}, &LineSpan::ends) -
                                  after.begin());
}

void LineDecoder::cache(std::size_t piece) {
  if (cached_piece_ != piece) {
    cached_piece_.reset();
    const LineSpan span = span_of(piece);
    read_pieces(
        piece, 1,
        {cached_text_.renew<char>(span.bytes), 0, cached_ends_.renew<std::uint32_t>(span.ends)});
    cached_piece_ = piece;
  }
}

std::size_t LineDecoder::end_of(std::size_t row, std::size_t piece) {
  cache(piece);
  return cached_ends_.data<std::uint32_t>()[row - before(piece).ends];
}

void LineDecoder::read(std::size_t begin, std::size_t count, std::uint32_t* ends, Buffer& bytes) {
  if (count == 0) {
    return;
  }
  const std::size_t end = begin + count;
  const std::size_t last = piece_that_ends(end - 1);
  // Appends the rest of the values that a piece has a part of, from byte `from` of it.
  const auto append_cached = [&](std::size_t piece, std::size_t from) {
    cache(piece);
    const std::size_t to = piece == last ? end_of(end - 1, piece) : span_of(piece).bytes;
    const std::size_t first_row = before(piece).ends;
    const std::size_t end_row = std::min<std::size_t>(end, before(piece + 1).ends);
    const auto shift = static_cast<std::uint32_t>(bytes.size() - from);
    const auto* cached = cached_ends_.data<std::uint32_t>();
    for (std::size_t row = std::max(begin, first_row); row < end_row; ++row) {
      ends[row - begin] = cached[row - first_row] + shift;
    }
    std::copy_n(cached_text_.data<char>() + from, to - from, bytes.extend<char>(to - from));
  };
  std::size_t piece = 0;
  if (begin != 0) {
    piece = piece_that_ends(begin - 1);
    append_cached(piece, end_of(begin - 1, piece));
    ++piece;
  }
  // Nothing follows the last value, so its piece need not go through the cache.
  const std::size_t past_whole = end == this->count() ? last + 1 : last;
  if (piece < past_whole) {
    const std::size_t base = bytes.size();
    // With room for as much of the last piece as is wanted, so that the text is not moved for it.
    const std::size_t size = before(past_whole).bytes - before(piece).bytes;
    bytes.reserve(base + size + (past_whole == last ? end_of(end - 1, last) : 0));
    bytes.extend(size);
    read_pieces(piece, past_whole - piece,
                {bytes.data<char>(), base, ends + (before(piece).ends - begin)});
    piece = past_whole;
  }
  if (piece <= last) {
    append_cached(last, 0);
  }
  bytes.resize(ends[count - 1]);
}

}  // namespace colstash::detail::strings
