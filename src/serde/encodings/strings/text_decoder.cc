#include "serde/encodings/strings/text_decoder.h"

#include <algorithm>
#include <cstring>

#include "serde/encodings/numbers/pack_kernels.h"

namespace colstash::detail::strings {

void write_lengths(const Attempt& attempt, Buffer& out) {
  const Strings& strings = attempt.strings;
  Buffer scratch(attempt.scratch);
  auto* lengths = scratch.extend<std::uint32_t>(strings.count);
  for (std::size_t i = 0; i < strings.count; ++i) {
    lengths[i] = strings.offsets[i + 1] - strings.offsets[i];
  }
  write_varint(out, text_size(strings));
  numbers::write_steps({kUint32, lengths, strings.count}, strings.offsets + 1, attempt.inner(0),
                       out);
}

TextDecoder::TextDecoder(ByteReader& payload, std::size_t count, const DecodeOptions& options)
    : RangeDecoder(count, options.scratch),
      text_size_(payload.varint()),
      ends_({kUint32, count}, 0, numbers::open_steps(payload, {kUint32, count}, options), options),
      window_(options.scratch) {
  require_text_fits(text_size_, options);
  if (options.untrusted) {
    NumberSum total;
    ends_.steps().add_to(total);
    require_sound(total.integer == Int256(text_size_),
                  "the lengths of strings do not add up to their text");
  }
}

void TextDecoder::read(std::size_t begin, std::size_t count, std::uint32_t* ends, Buffer& bytes) {
  const std::size_t base = bytes.size();
  std::size_t from = 0;
  std::size_t size = 0;
  for_each_tile(count, [&](std::size_t done, std::size_t values) {
    const std::uint32_t* tile = offsets(begin + done, values);
    from = done == 0 ? tile[0] : from;
    rebase_ends(tile, values, base + size, ends + done);
    size = tile[values] - from;
  });
  char* out = bytes.extend<char>(size);
  if (size != 0) {
    read_text(from, size, out);
  }
}

// Reads ahead by a tile while reads follow on, and after a jump only to the end of a frame.
void TextDecoder::load_window(std::size_t begin, std::size_t count) {
  const bool follows = begin >= window_begin_ && begin <= window_end_ + numbers::kFrame / 2;
  const std::size_t first = follows ? std::min(begin, window_end_) : begin;
  const std::size_t ahead = follows ? kTile : numbers::kFrame - begin % numbers::kFrame;
  const std::size_t end = std::min(std::max(begin + count, first + ahead), this->count());
  window_begin_ = window_end_ = 0;  // In case the read throws.
  auto* window = window_.renew<std::uint32_t>(end - first + 1);
  window[0] = static_cast<std::uint32_t>(ends_.before(first));
  ends_.read(first, end - first, window + 1);
  window_begin_ = first;
  window_end_ = end;
}

// `count` is from 1 to kTile.
const std::uint32_t* TextDecoder::offsets(std::size_t begin, std::size_t count) {
  if (begin < window_begin_ || begin + count > window_end_) {
    load_window(begin, count);
  }
  return window_.data<std::uint32_t>() + (begin - window_begin_);
}

const char* PieceDecoder::cached(std::size_t piece) {
  if (cached_piece_ != piece) {
    cached_piece_.reset();
    read_pieces(piece, 1, cached_.renew<char>(size_of(piece)));
    cached_piece_ = piece;
  }
  return cached_.data<char>();
}

void PieceDecoder::read_text(std::size_t from, std::size_t size, char* out) {
  const std::size_t end = from + size;
  while (from < end) {
    const std::size_t piece = from / piece_size_;
    const std::size_t skipped = from % piece_size_;
    const std::size_t whole = (end == text_size() ? pieces() : end / piece_size_) - piece;
    std::size_t taken = 0;
    if (skipped == 0 && whole > 0) {
      read_pieces(piece, whole, out);
      taken = std::min(whole * piece_size_, end - from);
    } else {
      taken = std::min(piece_size_ - skipped, end - from);
      std::memcpy(out, cached(piece) + skipped, taken);
    }
    from += taken;
    out += taken;
  }
}

}  // namespace colstash::detail::strings
