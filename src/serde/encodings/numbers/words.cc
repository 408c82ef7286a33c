// Integers of 16 or 32 bytes, as one stream for each 64-bit word that any of them needs.
#include <vector>

#include "serde/encodings/numbers/decoder.h"
#include "serde/encodings/numbers/derived.h"
#include "serde/encodings/numbers/keys.h"
#include "serde/encodings/numbers/map_kernels.h"

namespace colstash::detail::numbers {
namespace {

constexpr std::size_t kWordSize = sizeof(std::uint64_t);
constexpr NumberType kWord = signed_type(kWordSize);

std::uint64_t sign_of(std::uint64_t word) {
  return 0 - (word >> 63);
}

// Sets the words from `index` upwards: that one from `words`, and the others to its sign.
void spread_words(const void* words, std::size_t count, std::size_t index, std::size_t words_each,
                  std::byte* out) {
  for (std::size_t i = 0; i < count; ++i) {
    const auto word = load<std::uint64_t>(advance(words, i, kWordSize));
    store(advance(out, i * words_each + index, kWordSize), word);
    for (std::size_t higher = index + 1; higher < words_each; ++higher) {
      store(advance(out, i * words_each + higher, kWordSize), sign_of(word));
    }
  }
}

class WordsDecoder final : public TiledDecoder {
 public:
  WordsDecoder(ByteReader& payload, Shape shape, const DecodeOptions& options)
      : TiledDecoder(shape), words_(read_count(payload, shape.type.width / kWordSize)) {
    require_sound(!words_.empty(), "wide integers have no words");
    for (auto& word : words_) {
      word = open_derived(payload, {kWord, shape.count}, options);
    }
  }

  void read(std::size_t begin, std::size_t count, void* out) override {
    assemble(count, out, [&](NumberDecoder& word, std::size_t first, std::size_t some, void* tile) {
      word.read(begin + first, some, tile);
    });
  }
  void gather(Positions positions, void* out) override {
    assemble(positions.size(), out,
             [&](NumberDecoder& word, std::size_t first, std::size_t some, void* tile) {
               word.gather(positions.subspan(first, some), tile);
             });
  }
  NumberDecoder* as_int64() override { return words_.size() == 1 ? words_[0].get() : nullptr; }
  void match(const NumberPredicate& predicate, std::uint8_t* out) override {
    if (words_.size() == 1) {
      words_[0]->match(clamp(predicate, kWord), out);
    } else {
      TiledDecoder::match(predicate, out);
    }
  }
  void add_to(NumberSum& sum) override {
    if (words_.size() == 1) {
      words_[0]->add_to(sum);
    } else {
      TiledDecoder::add_to(sum);
    }
  }
  std::string describe() const override {
    std::string inner;
    for (const auto& word : words_) {
      inner += (inner.empty() ? "" : ", ") + word->describe();
    }
    return described(kWords, inner);
  }

 private:
  template <class Fetch>
  void assemble(std::size_t count, void* out, Fetch&& fetch) {
    Tile tile;
    for_each_tile(count, kWordSize, [&](std::size_t first, std::size_t some) {
      std::byte* integers = advance(out, first, width());
      for (std::size_t index = 0; index < words_.size(); ++index) {
        fetch(*words_[index], first, some, tile.data());
        if (width() == 2 * kWordSize && index == 0) {
          extend_to_128(tile.data(), some, integers);
        } else {
          spread_words(tile.data(), some, index, width() / kWordSize, integers);
        }
      }
    });
  }

  std::vector<std::unique_ptr<NumberDecoder>> words_;  // least significant first
};

std::uint64_t word_at(const Numbers& integers, std::size_t position, std::size_t index) {
  return load<std::uint64_t>(advance(integers.values, position, integers.type.width) +
                             index * kWordSize);
}

// Words above these only repeat the sign.
std::size_t words_needed(const Input& integers) {
  std::size_t needed = integers.known_extent ? 1 : integers.type.width / kWordSize;
  for (; needed > 1; --needed) {
    std::uint64_t differing = 0;
    for (std::size_t i = 0; i < integers.count; ++i) {
      differing |= word_at(integers, i, needed - 1) ^ sign_of(word_at(integers, i, needed - 2));
    }
    if (differing != 0) {
      break;
    }
  }
  return needed;
}

OwnedLanes words_of(const Numbers& integers, std::size_t index, Reservation* scratch) {
  OwnedLanes words(kWord, integers.count, scratch);
  auto* lanes = words.buffer.data<std::uint64_t>();
  const Numbers source = integers;  // a copy, which no store can alias
  for (std::size_t i = 0; i < source.count; ++i) {
    lanes[i] = word_at(source, i, index);
  }
  return words;
}

bool accepts(NumberType type) {
  return !fits_lane(type);
}

// Only plain competes, so the estimate need not look far.
double estimate(const Sample& sample, const Choice& choice, double /*ceiling*/) {
  double cost = 0;
  for (std::size_t index = 0, needed = words_needed(sample); index < needed; ++index) {
    cost += estimate_derived({words_of(sample, index, choice.scratch).view()},
                             static_cast<double>(sample.population),
                             choice.child(index, needed == 1 ? 0 : choice.allowed));
  }
  return cost;
}

bool encode(const Input& input, const Choice& choice, Buffer& out) {
  const std::size_t needed = words_needed(input);
  write_varint(out, needed);
  for (std::size_t index = 0; index < needed; ++index) {
    write_derived(words_of(input, index, choice.scratch), choice.child(index, choice.allowed), out,
                  input.known_extent);
  }
  return true;
}

}  // namespace

const Encoding kWords{Id::words, "words", accepts, 0.55, estimate, encode, open_as<WordsDecoder>};

}  // namespace colstash::detail::numbers
