// As in UMAC: the universal hash NH, taken twice with its key shifted, shrinks each kilobyte to 32
// bytes at the speed of memory, and SipHash-2-4 turns those into 128 bits.
#include "serde/write/fingerprint.h"

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <system_error>

namespace colstash::detail {
namespace {

using Word = std::uint64_t;
using Pair = std::array<Word, 2>;

constexpr std::size_t kPairsInPiece = 64;

class SipHash {
 public:
  explicit SipHash(const Pair& key)
      : v0_(key[0] ^ 0x736f6d6570736575),
        v1_(key[1] ^ 0x646f72616e646f6d ^ 0xee),
        v2_(key[0] ^ 0x6c7967656e657261),
        v3_(key[1] ^ 0x7465646279746573) {}

  void add(Word word) {
    v3_ ^= word;
    mix(2);
    v0_ ^= word;
    size_ += sizeof word;
  }

  Fingerprint finish() {
    add(size_ << 56);
    v2_ ^= 0xee;
    mix(4);
    const Word first = v0_ ^ v1_ ^ v2_ ^ v3_;
    v1_ ^= 0xdd;
    mix(4);
    return {first, v0_ ^ v1_ ^ v2_ ^ v3_};
  }

 private:
  void mix(int rounds) {
    for (int round = 0; round < rounds; ++round) {
      v0_ += v1_;
      v2_ += v3_;
      v1_ = std::rotl(v1_, 13) ^ v0_;
      v3_ = std::rotl(v3_, 16) ^ v2_;
      v0_ = std::rotl(v0_, 32) + v3_;
      v2_ += v1_;
      v1_ = std::rotl(v1_, 17) ^ v2_;
      v3_ = std::rotl(v3_, 21) ^ v0_;
      v2_ = std::rotl(v2_, 32);
    }
  }

  Word v0_;
  Word v1_;
  Word v2_;
  Word v3_;
  Word size_ = 0;
};

struct Key {
  Pair for_sip_hash;
  std::array<Pair, kPairsInPiece + 1> for_nh;
};

// Not std::random_device, which would raise the glibc that wheels and jars need.
Pair random_pair() {
  Pair pair;
  if (::getentropy(pair.data(), sizeof pair) != 0) {
    fail(ErrorCode::io, "cannot get random bytes: ", std::generic_category().message(errno));
  }
  return pair;
}

Key draw_key() {
  Key key{random_pair(), {}};
  const Pair seed = random_pair();
  for (std::size_t i = 0; i < key.for_nh.size(); ++i) {
    SipHash hash(seed);
    hash.add(i);
    key.for_nh[i] = hash.finish();
  }
  return key;
}

// A last pair that is short is filled with zeros.
void add_piece(Bytes piece, const Key& key, SipHash& hash) {
  __uint128_t first = 0;
  __uint128_t second = 0;
  const auto add = [&](const Pair& pair, std::size_t place) {
    const Pair& own = key.for_nh[place];
    const Pair& next = key.for_nh[place + 1];
    first += __uint128_t{pair[0] + own[0]} * (pair[1] + own[1]);
    second += __uint128_t{pair[0] + next[0]} * (pair[1] + next[1]);
  };
  const std::size_t whole = piece.size() / sizeof(Pair);
  for (std::size_t place = 0; place < whole; ++place) {
    add(load<Pair>(piece.data() + place * sizeof(Pair)), place);
  }
  if (const Bytes rest = piece.subspan(whole * sizeof(Pair)); !rest.empty()) {
    Pair last{};
    std::memcpy(last.data(), rest.data(), rest.size());
    add(last, whole);
  }
  for (const __uint128_t sum : {first, second}) {
    hash.add(static_cast<Word>(sum));
    hash.add(static_cast<Word>(sum >> 64));
  }
}

}  // namespace

Fingerprint fingerprint(Bytes bytes) {
  static const Key kKey = draw_key();
  SipHash hash(kKey.for_sip_hash);
  hash.add(bytes.size());
  while (!bytes.empty()) {
    const std::size_t size = std::min(bytes.size(), kPairsInPiece * sizeof(Pair));
    add_piece(bytes.first(size), kKey, hash);
    bytes = bytes.subspan(size);
  }
  return hash.finish();
}

}  // namespace colstash::detail
