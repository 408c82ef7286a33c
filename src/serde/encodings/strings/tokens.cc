// Tokens: common fragments of the text, and the ends of values, become codes of up to 12 bits.
#include <bit>
#include <utility>

#include "serde/encodings/numbers.h"
#include "serde/encodings/strings/sample.h"
#include "serde/encodings/strings/token_codes.h"
#include "serde/encodings/strings/token_filter.h"
#include "serde/encodings/strings/token_trainer.h"

namespace colstash::detail::strings {
namespace {

// Codes in a piece.
constexpr std::size_t kPiece = 256;
// Codes that are unpacked at a time.
constexpr std::size_t kBatch = 8 * kPiece;

class TokensDecoder final : public LineDecoder {
 public:
  TokensDecoder(ByteReader& payload, std::size_t count, const DecodeOptions& options)
      : LineDecoder(payload, count, options),
        expander_(TokenExpander::open(payload, options)),
        code_count_(payload.varint()),
        batch_(options.scratch),
        offsets_(options.scratch),
        selected_(options.scratch) {
    require_sound(code_count_ > (pieces() - 1) * kPiece && code_count_ <= pieces() * kPiece &&
                      code_count_ <= kMostText,
                  "the codes of tokens do not fill their pieces");
    codes_ = open_numbers(payload, kTokenType, code_count_, options);
    if (options.untrusted) {
      check();
    }
  }

  void match(const StringPredicate& predicate, std::uint8_t* out) override {
    if (!TokenFilter::suits(predicate)) {
      return LineDecoder::match(predicate, out);
    }
    TokenFilter filter(predicate, expander_->texts(), batch_.reservation());
    for_each_tile(count(), [&](std::size_t begin, std::size_t size) {
      filter.match(codes_of(begin, size), out + begin);
    });
  }

  std::string describe() const override {
    return message(kTokens.name, "(", codes_->describe(), ")");
  }

 private:
  template <class Visit>
  void for_each_batch(std::size_t first, std::size_t count, Visit visit) {
    const auto visit_batch = [&](std::size_t done, std::size_t size) {
      codes_->read(first * kPiece + done, size, batch_.renew<Token>(size));
      visit(batch_.view<Token>());
    };
    for_each_tile(std::min(count * kPiece, code_count_ - first * kPiece), visit_batch, kBatch);
  }

  void check() {
    std::size_t piece = 0;
    for_each_batch(0, pieces(), [&](std::span<const Token> codes) {
      const auto check_piece = [&](std::size_t done, std::size_t size) {
        require_sound(expander_->span_of(codes.subspan(done, size)) == span_of(piece++),
                      "the tokens of a piece do not add up to its size");
      };
      for_each_tile(codes.size(), check_piece, kPiece);
    });
  }

  // Some values, each as the bytes of its codes. The first offset need not be 0.
  Strings codes_of(std::size_t begin, std::size_t count) {
    const std::size_t first = begin == 0 ? 0 : piece_that_ends(begin - 1);
    const std::size_t end = piece_that_ends(begin + count - 1) + 1;
    const std::size_t size = std::min<std::size_t>(end * kPiece, code_count_) - first * kPiece;
    codes_->read(first * kPiece, size, batch_.renew<Token>(size));
    auto* offsets = offsets_.renew<std::uint32_t>(1 + before(end).ends - before(first).ends);
    offsets[0] = 0;
    find_value_ends(batch_.view<Token>(), expander_->texts().endings, offsets + 1);
    return {offsets + (begin - before(first).ends), batch_.data<char>(), count};
  }

  void gather_near(std::size_t first, Positions indices, std::uint32_t* ends,
                   Buffer& bytes) override {
    const Strings codes = codes_of(first, indices.back() + 1);
    char* next = selected_.renew<char>(batch_.size());
    for (const std::size_t index : indices) {
      const std::string_view value = codes[index];
      copy_blocks(next, value.data(), value.size());
      next += value.size();
    }
    selected_.resize(static_cast<std::size_t>(next - selected_.data<char>()));
    expander_->append(selected_.view<Token>(), ends, bytes);
  }

  void read_pieces(std::size_t first, std::size_t count, LineTarget target) override {
    for_each_batch(first, count,
                   [&](std::span<const Token> codes) { expander_->expand(codes, target); });
  }

  std::shared_ptr<const TokenExpander> expander_;
  std::uint64_t code_count_;
  std::unique_ptr<NumberDecoder> codes_;
  Buffer batch_;
  Buffer offsets_;   // Of the values in `batch_`.
  Buffer selected_;  // The codes of the values that are being gathered.
};

std::optional<Estimate> estimate(Sample& sample) {
  if (sample.text_bytes() < kLeastTextForTokens || sample.text_bytes() > kMostTextToCopy) {
    return std::nullopt;
  }
  return tokens_cost(sample.far(), sample.size());
}

struct Prepared {
  TokenTable table;
  double tokens_per_byte;
};

TokenTable table_of(const TrainedTokens& trained, Reservation* scratch) {
  TokenTable table(trained.capacity, trained.separator, scratch);
  for (const TokenPair pair : trained.pairs) {
    table.add(pair);
  }
  return table;
}

// The previous chunk's table, if it is large enough and still does well.
std::optional<Prepared> reuse(const Lines& lines, const Attempt& attempt) {
  constexpr double kTolerance = 1.05;
  const TrainedTokens* kept = attempt.history != nullptr ? attempt.history->tokens.get() : nullptr;
  const std::size_t wanted = token_capacity(lines.size());
  if (kept == nullptr || kept->separator != lines.separator() || kept->capacity < wanted / 2 ||
      kept->capacity > wanted * 2) {
    return std::nullopt;
  }
  TokenTable table = table_of(*kept, attempt.scratch);
  const double tokens_per_byte = sampled_tokens_per_byte(lines, table);
  if (tokens_per_byte > kept->tokens_per_byte * kTolerance) {
    return std::nullopt;
  }
  return Prepared{std::move(table), tokens_per_byte};
}

Prepared prepare(const Lines& lines, const Attempt& attempt) {
  if (std::optional<Prepared> reused = reuse(lines, attempt)) {
    return *std::move(reused);
  }
  const std::size_t capacity = token_capacity(lines.size());
  TrainedTokens trained{train_tokens(lines, capacity, attempt.scratch), capacity, lines.separator(),
                        0};
  TokenTable table = table_of(trained, attempt.scratch);
  const double tokens_per_byte = trained.tokens_per_byte = sampled_tokens_per_byte(lines, table);
  if (attempt.history != nullptr) {
    attempt.history->tokens = std::make_shared<TrainedTokens>(std::move(trained));
  }
  return {std::move(table), tokens_per_byte};
}

Buffer measure_pieces(const Buffer& tokens, const TokenTable& table, const Lines& lines) {
  Buffer pieces(tokens.reservation());
  const std::span<const Token> all = tokens.view<Token>();
  std::size_t position = 0;
  std::size_t row = 0;
  const auto measure = [&](std::size_t done, std::size_t size) {
    std::uint32_t length = 0;
#pragma GCC unroll 8
    for (const Token token : all.subspan(done, size)) {
      length += static_cast<std::uint32_t>(table.length_of(token));
    }
    position += length;
    const std::size_t first = std::exchange(row, lines.row_soon_after(row, position));
    const auto ends = static_cast<std::uint32_t>(row - first);
    pieces.push(LineSpan{ends, length - ends});
  };
  for_each_tile(all.size(), measure, kPiece);
  return pieces;
}

// Starting again is worth its time, and slower filters, only for a clear gain.
double most_bytes(const Attempt& attempt) {
  constexpr double kTolerance = 1.03;
  return attempt.byte_limit * kTolerance;
}

// Appends all that comes before the codes, and returns them.
std::optional<Buffer> write_table(const Lines& lines, const Attempt& attempt, Buffer& out) {
  const auto [table, tokens_per_byte] = prepare(lines, attempt);
  const double expected = tokens_per_byte * static_cast<double>(lines.size());
  const auto bits = static_cast<double>(std::bit_width(table.size() - 1));
  if ((expected + 2 * static_cast<double>(table.pairs().size())) * bits / 8 > most_bytes(attempt)) {
    return std::nullopt;
  }
  Buffer tokens(attempt.scratch);
  tokens.reserve(static_cast<std::size_t>(expected * 1.1) * sizeof(Token));
  table.tokenize(lines, tokens);
  write_pieces(measure_pieces(tokens, table, lines).view<LineSpan>(), attempt, out);
  write_token_table(table.pairs(), lines.separator(), attempt, out);
  return tokens;
}

bool encode(Attempt& attempt, Buffer& out) {
  if (text_size(attempt.strings) > kMostTextToCopy) {
    return false;
  }
  const std::size_t start = out.size();
  const std::optional<Lines> lines = Lines::of(attempt.strings);
  const std::optional<Buffer> codes = lines ? write_table(*lines, attempt, out) : std::nullopt;
  if (!codes) {
    return false;
  }
  write_varint(out, codes->view<Token>().size());
  write_codes(codes->view<Token>(), attempt, out);
  return static_cast<double>(out.size() - start) <= most_bytes(attempt);
}

}  // namespace

const Encoding kTokens{Id::tokens, "tokens", estimate, encode, open_as<TokensDecoder>};

}  // namespace colstash::detail::strings
