#include "serde/encodings/strings/lz_frames.h"

#include <algorithm>
#include <bit>

#include "serde/encodings/numbers/chooser.h"
#include "serde/encodings/strings/copy_kernels.h"
#include "serde/encodings/strings/letters.h"
#include "serde/encodings/strings/words.h"

namespace colstash::detail::strings {
namespace {

// Writes the code of each distance, and returns their low bits.
Buffer split_distances(std::span<const Copy> copies, std::uint8_t* codes, Reservation* scratch) {
  constexpr std::size_t kMostBytes = (kFurthest.bits + 7) / 8;
  Buffer low_bits(scratch);
  std::byte* next = low_bits.extend(kMostBytes * copies.size());
  std::uint64_t pending = 0;
  unsigned used = 0;
  std::uint32_t previous = 1;
  for (const Copy& copy : copies) {
    const bool is_same = copy.distance == previous;
    previous = copy.distance;
    const CodedDistance distance(copy.distance & (std::uint32_t{is_same} - 1));
    *codes++ = static_cast<std::uint8_t>(distance.code);
    pending |= std::uint64_t{distance.low} << used;
    store(next, pending);
    used += distance.bits;
    next += used / 8;
    pending >>= used / 8 * 8;
    used %= 8;
  }
  low_bits.resize(static_cast<std::size_t>(next - low_bits.data()) + (used + 7) / 8);
  return low_bits;
}

Bytes take_frames(ByteReader& payload, std::size_t size) {
  payload.align();
  return payload.take(size);
}

}  // namespace

std::size_t lz_piece_for(double count, double text_bytes) {
  constexpr double kValues = 512;
  const auto wanted = static_cast<std::size_t>(kValues * text_bytes / std::max(count, 1.0));
  return std::bit_ceil(std::clamp(wanted, kLzPiece, kLongestLzPiece));
}

LzWriter::LzWriter(std::size_t size, std::size_t piece_size, const Attempt& attempt, Buffer& out)
    : attempt_(attempt), out_(out), next_offset_(out.size() + sizeof(std::uint32_t)) {
  const std::size_t frames = (size + piece_size - 1) / piece_size;
  store(out.extend<std::uint32_t>(frames + 1), std::uint32_t{0});
  pad(out);
  frames_start_ = out.size();
}

void LzWriter::append(std::string_view piece) {
  const Buffer copies = find_copies(piece, attempt_.scratch);
  write_copies(copies.view<Copy>());
  write_literals(piece, copies.view<Copy>());
  store(out_.data() + next_offset_, static_cast<std::uint32_t>(out_.size() - frames_start_));
  next_offset_ += sizeof(std::uint32_t);
}

void LzWriter::write_copies(std::span<const Copy> copies) {
  write_varint(out_, copies.size());
  Buffer bytes(attempt_.scratch);
  auto* values = bytes.extend<std::uint8_t>(copies.size());
  std::ranges::transform(copies, values, [](Copy copy) { return copy.literals; });
  write_bytes(bytes);
  std::ranges::transform(copies, values, [](Copy copy) { return copy.length; });
  write_bytes(bytes);
  const Buffer low_bits = split_distances(copies, values, attempt_.scratch);
  write_bytes(bytes);
  write_text(out_, {low_bits.data<char>(), low_bits.size()});
}

void LzWriter::write_literals(std::string_view piece, std::span<const Copy> copies) {
  std::size_t size = 0;
  for (const Copy& copy : copies) {
    size += copy.literals;
  }
  Buffer literals(attempt_.scratch);
  char* next = literals.extend<char>(size);
  const char* text = piece.data();
  for (const Copy copy : copies) {
    copy_blocks(next, text, copy.literals);
    next += copy.literals;
    text += copy.literals + copy.length;
  }
  write_varint(out_, size);
  write_letters({literals.data<char>(), size}, literals.data<char>(), out_);
  write_bytes(literals);
}

// The chooser would often pack them instead, since it puts a lower price on a byte of numbers.
void LzWriter::write_bytes(const Buffer& bytes) {
  constexpr std::size_t kFewValues = 512;
  numbers::Input input{{kUint8, bytes.data(), bytes.size()}};
  const numbers::Extent extent = input.extent();
  input.known_extent = extent;
  const numbers::Choice choice{.scratch = attempt_.scratch,
                               .depth = attempt_.inner_depth,
                               .allowed = numbers::set_of(numbers::Id::bins),
                               .used = attempt_.used};
  const bool suits_bins =
      choice.depth > 0 && input.count >= kFewValues && extent.high - extent.low > 1;
  if (!suits_bins || !numbers::write_as(numbers::kBins, input, choice, out_)) {
    numbers::write_best(input, choice, out_);
  }
}

LzFrames::LzFrames(ByteReader& payload, std::size_t count, const DecodeOptions& options)
    : offsets_(payload.take((count + 1) * sizeof(std::uint32_t))),
      frames_(take_frames(payload, offset(count))),
      options_{.scratch = options.scratch, .untrusted = true, .depth = options.depth} {}

void LzFrames::decode(std::size_t frame, char* out, std::size_t size) const {
  const std::size_t begin = offset(frame);
  const std::size_t end = offset(frame + 1);
  require_sound(begin < end && end <= frames_.size() && begin % kFormatAlignment == 0,
                "the offsets of frames of text are out of order or range");
  ByteReader reader(frames_.subspan(begin, end - begin));
  const auto read_count = [&] {
    const std::uint64_t count = reader.varint();
    require_sound(count >= 1 && count <= size, "a frame has more parts than its text, or none");
    return count;
  };

  const std::size_t count = read_count();
  Buffer parts(options_.scratch);
  auto* first = parts.extend<std::uint8_t>(3 * count);
  for (std::size_t part = 0; part < 3; ++part) {
    open_numbers(reader, kUint8, count, options_)->read(0, count, first + part * count);
  }
  const Bytes low_bits = reader.take(reader.varint());
  const std::size_t literal_count = read_count();
  Buffer literals(options_.scratch);
  LetterDecoder(reader, literal_count, options_)
      .read(0, literal_count, literals.extend<char>(literal_count));

  const CopyArrays copies{.count = count,
                          .literal_counts = first,
                          .lengths = first + count,
                          .distance_codes = first + 2 * count,
                          .low_bits = low_bits,
                          .literals = literals.view()};
  require_sound(apply_copies(copies, out, size), "a frame does not decode to its text's size");
}

}  // namespace colstash::detail::strings
