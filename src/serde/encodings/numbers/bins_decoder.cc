#include "serde/encodings/numbers/bins_decoder.h"

#include <algorithm>
#include <array>
#include <utility>

#include "serde/encodings/numbers/bin_kernels.h"
#include "serde/encodings/numbers/find_kernels.h"
#include "serde/encodings/numbers/keys.h"
#include "serde/encodings/numbers/map_kernels.h"
#include "serde/encodings/numbers/packed_array.h"

namespace colstash::detail::numbers {
namespace {

// Kernels start at a whole byte of a bitmap or a bin, so at a multiple of this many values.
constexpr std::size_t kGroup = 8;

// For a tile of lanes, and what each level of the tree decodes early to start at a whole group.
constexpr std::size_t room_for(std::size_t count, std::size_t width, std::size_t bins) {
  return (count + 2 * kGroup * bins) * width + Buffer::kPadding;
}

struct Room {
  alignas(64) std::array<std::byte, room_for(Tile::capacity(8), 8, kMostBins)> bytes;
};

// A fork, whose side of zeros is the next node, or a bin.
struct Node {
  const std::uint8_t* data;  // the bitmap and its ranks, or the packed lanes
  std::uint64_t base;
  std::uint32_t count;
  std::uint32_t ones;  // 0 in a bin
  // The last position whose rank was found, and that rank.
  std::uint32_t known_position;
  std::uint32_t known_rank;
  std::uint8_t bits;
  std::uint8_t to_ones;  // how many nodes further on the side of ones is

  std::size_t bytes() const {
    return packed_size(count, bits) + (ones != 0 ? ranks_in(count) * sizeof(std::uint32_t) : 0);
  }
  std::size_t stored_rank(std::size_t index) const {
    return index == 0 ? 0
                      : load<std::uint32_t>(data + packed_size(count, 1) +
                                            (index - 1) * sizeof(std::uint32_t));
  }
};

// Ranges of the positions of one node, none of them empty. Each has the slot of a sum.
struct Pieces {
  void push(std::uint32_t begin, std::uint32_t end, std::size_t slot) {
    bounds[2 * count] = begin;
    bounds[2 * count + 1] = end;
    slots[count] = static_cast<std::uint8_t>(slot);
    count += begin != end ? 1 : 0;
  }

  std::array<std::uint32_t, 2 * kPickBatch> bounds;
  std::array<std::uint8_t, kPickBatch> slots;
  std::size_t count = 0;
};

// Decodes lanes as they are stored: narrowed, and above the stream's base.
class BinTree {
 public:
  BinTree(ByteReader& payload, Shape shape, const DecodeOptions& options)
      : width_(read_count(payload, shape.type.width)), kernels_(bin_kernels(width_)) {
    require_sound(std::has_single_bit(width_), "bins of numbers have an impossible width");
    read_node(payload, shape.count);
    for (Node& node : std::span(nodes_).first(size_)) {
      node.data = reinterpret_cast<const std::uint8_t*>(payload.take(node.bytes()).data());
      if (options.untrusted && node.ones != 0) {
        check_ranks(node);
      }
    }
  }

  std::size_t width() const { return width_; }
  std::size_t room(std::size_t count) const { return room_for(count, width_, size_ / 2 + 1); }

  // `begin` starts a group, at most a tile is wanted, and `out` has room() for it.
  void decode(std::size_t begin, std::size_t end, std::byte* out) {
    Room spare;
    decode(nodes_.data(), begin, end, out, spare.bytes.data(), out);
  }
  // The same, where `out` has room only for the lanes and padding.
  void decode(std::size_t begin, std::size_t end, std::byte* out, Room& room) {
    Room spare;
    decode(nodes_.data(), begin, end, out, spare.bytes.data(), room.bytes.data());
  }

  void raise(std::uint64_t amount) {
    for (Node& node : std::span(nodes_).first(size_)) {
      node.base += amount;
    }
  }

  // Calls `visit(lanes, count)` until it has had every lane, in no useful order.
  template <class Visit>
  void scan_bins(Visit&& visit) const {
    Tile tile;
    for (const Node& node : std::span(nodes_).first(size_)) {
      for_each_tile(node.ones == 0 ? node.count : 0, width_,
                    [&](std::size_t first, std::size_t some) {
                      kernels_.unpack(node.data + first / kGroup * node.bits, some,
                                      {node.base, node.bits}, tile.data());
                      visit(tile.data(), some);
                    });
    }
  }

  // Adds the lanes of each piece to the sum in its slot. No lane is put in its place: a fork only
  // says which part of a piece each of its sides has.
  void add_up(Pieces& pieces, std::uint64_t* sums) const { add_up(nodes_.data(), pieces, sums); }

 private:
  void read_node(ByteReader& payload, std::size_t count) {
    require_sound(size_ < nodes_.size(), "a stream of numbers has too many bins");
    const std::size_t index = size_++;
    Node& node = nodes_[index] = {};
    node.count = static_cast<std::uint32_t>(count);
    node.ones = static_cast<std::uint32_t>(read_count(payload, count - 1));
    if (node.ones == 0) {
      node.bits = static_cast<std::uint8_t>(read_count(payload, 8 * width_));
      node.base = payload.varint();
      return;
    }
    node.bits = 1;
    read_node(payload, count - node.ones);
    node.to_ones = static_cast<std::uint8_t>(size_ - index);
    read_node(payload, node.ones);
  }

  void check_ranks(const Node& fork) const {
    std::size_t ones = 0;
    for (std::size_t first = 0; first < fork.count; first += kBitsPerRank) {
      require_sound(ones == fork.stored_rank(first / kBitsPerRank),
                    "a rank disagrees with its bitmap of numbers");
      ones += kernels_.count_ones(fork.data, first,
                                  std::min<std::size_t>(first + kBitsPerRank, fork.count));
    }
    require_sound(ones == fork.ones, "a bitmap of numbers disagrees with its bins");
  }

  // How many bits before `position` are set. Counts from the nearest place where that is known.
  std::size_t rank(Node& fork, std::size_t position) const {
    const auto distance = [&](std::size_t place) {
      return std::max(place, position) - std::min(place, position);
    };
    std::size_t from = fork.known_position;
    std::size_t ones = fork.known_rank;
    const std::size_t stored = (position + kBitsPerRank / 2) / kBitsPerRank;
    if (const std::size_t place = std::min<std::size_t>(stored * kBitsPerRank, fork.count);
        distance(place) < distance(from)) {
      from = place;
      ones = place == fork.count ? fork.ones : fork.stored_rank(stored);
    }
    if (from != position) {
      ones += from < position ? kernels_.count_ones(fork.data, from, position)
                              : 0 - kernels_.count_ones(fork.data, position, from);
    }
    fork.known_position = static_cast<std::uint32_t>(position);
    fork.known_rank = static_cast<std::uint32_t>(ones);
    return ones;
  }

  void add_up(const Node* node, Pieces& pieces, std::uint64_t* sums) const {
    for (; node->ones != 0 && pieces.count != 0; ++node) {
      Pieces ones;
      split(*node, pieces, ones);
      add_up(node + node->to_ones, ones, sums);
    }
    if (pieces.count != 0) {
      kernels_.add_packed(node->data, {node->base, node->bits}, pieces.bounds.data(),
                          pieces.slots.data(), pieces.count, sums);
    }
  }

  // Leaves those of the side of zeros in `pieces`.
  void split(const Node& fork, Pieces& pieces, Pieces& ones) const {
    const Positions bounds(pieces.bounds.data(), 2 * pieces.count);
    std::array<std::uint32_t, 2 * kPickBatch> ranks;
    for (std::size_t done = 0; done < bounds.size();) {
      const std::size_t stored = bounds[done] == 0 ? 0 : (bounds[done] - 1) / kBitsPerRank;
      const std::size_t first = stored * kBitsPerRank;
      const std::size_t some = count_below(bounds.subspan(done), first + kBitsPerRank + 1);
      kernels_.rank(fork.data, first, fork.stored_rank(stored), bounds.subspan(done, some),
                    &ranks[done]);
      done += some;
    }
    pieces.count = 0;
    for (std::size_t i = 0; i < bounds.size(); i += 2) {
      const std::size_t slot = pieces.slots[i / 2];
      ones.push(ranks[i], ranks[i + 1], slot);
      pieces.push(bounds[i] - ranks[i], bounds[i + 1] - ranks[i + 1], slot);
    }
  }

  // As in a merge sort, the two sides go to `spare`, and have `theirs`, which may be `out`, as
  // their own spare.
  void decode(Node* node, std::size_t begin, std::size_t end, std::byte* out, std::byte* spare,
              std::byte* theirs) {
    if (node->ones == 0) {
      kernels_.unpack(node->data + begin / kGroup * node->bits, end - begin,
                      {node->base, node->bits}, out);
      return;
    }
    const std::size_t ones_begin = rank(*node, begin);
    const std::size_t ones_end = rank(*node, end);
    std::byte* free = spare;
    const auto side = [&](Node* child, std::size_t first, std::size_t last) -> const std::byte* {
      std::byte* place = free;
      if (first == last) {
        return place;
      }
      const std::size_t early = first % kGroup;
      decode(child, first - early, last, place, theirs, place);
      free = advance(place, last - first + early, width_);
      return advance(place, early, width_);
    };
    const std::byte* zeros = side(node + 1, begin - ones_begin, end - ones_end);
    const std::byte* ones = side(node + node->to_ones, ones_begin, ones_end);
    kernels_.merge(zeros, ones, node->data + begin / kGroup, end - begin, out);
  }

  std::size_t width_;
  const BinKernels& kernels_;
  std::size_t size_ = 0;
  std::array<Node, 2 * kMostBins - 1> nodes_;
};

class BinsDecoder final : public TiledDecoder {
 public:
  BinsDecoder(ByteReader& payload, Shape shape, const DecodeOptions& options)
      : TiledDecoder(shape),
        base_(read_lane(payload, shape.type.width)),
        tree_(payload, shape, options),
        ahead_(options.scratch) {
    if (tree_.width() == width()) {
      tree_.raise(std::exchange(base_, 0));
    }
  }

  void read(std::size_t begin, std::size_t count, void* out) override {
    // Every node takes time to start, so a scan in short reads decodes ahead, and keeps that.
    // So does any read, a little: the steps before a row are followed by the row's own.
    constexpr std::size_t kMostReadsAhead = 32;
    scan_begin_ = begin == next_ || begin + 1 == next_ ? std::min(scan_begin_, begin) : begin;
    next_ = begin + count;
    const std::size_t ahead = std::min(2 * (begin - scan_begin_), kMostReadsAhead * count);
    const std::size_t limit = std::min(next_ + std::max(ahead, kGroup), size());
    Room room;
    for (std::size_t at = begin; at < next_;) {
      if (const std::size_t end = std::min(at + Tile::capacity(tree_.width()), limit);
          end <= next_ && needs_no_copy(at)) {
        tree_.decode(at, end, advance(out, at - begin, width()), room);
        at = end;
        continue;
      }
      const Stretch stretch = stretch_with(at, limit, room);
      const std::size_t some = std::min(stretch.end, next_) - at;
      map_kernels(width()).widen(advance(stretch.lanes, at - stretch.begin, tree_.width()),
                                 tree_.width(), some, {base_, 1},
                                 advance(out, at - begin, width()));
      at += some;
    }
  }

  void gather(Positions positions, void* out) override {
    // Picking a value takes about as long as decoding this many.
    constexpr std::size_t kValuesPerPick = 96;
    if (!lie_apart(positions, kValuesPerPick)) {
      TiledDecoder::gather(positions, out);
      return;
    }
    for_each_batch(positions, [&](Positions batch, std::size_t first) {
      Pieces pieces;
      std::array<std::uint64_t, kPickBatch> lanes;
      for (std::size_t i = 0; i < batch.size(); ++i) {
        pieces.push(batch[i], batch[i] + 1, i);
        lanes[i] = base_;
      }
      tree_.add_up(pieces, lanes.data());
      for (std::size_t i = 0; i < batch.size(); ++i) {
        set_lane(out, first + i, width(), lanes[i]);
      }
    });
  }

  void sum_ranges(PositionRanges ranges, std::uint64_t* sums) override {
    if (base_ > lane_mask(width()) - lane_mask(tree_.width())) {  // some lanes may wrap
      TiledDecoder::sum_ranges(ranges, sums);
      return;
    }
    for_each_batch(ranges, [&](PositionRanges batch, std::size_t first) {
      Pieces pieces;
      for (std::size_t i = 0; i < batch.size(); ++i) {
        pieces.push(batch[i].begin, batch[i].end, i);
        sums[first + i] = base_ * (batch[i].end - batch[i].begin);
      }
      tree_.add_up(pieces, sums + first);
    });
  }

  // Order does not matter to a sum, so the bins are not merged.
  void add_to(NumberSum& sum) override {
    const NumberType stored = tree_.width() == width() ? type() : unsigned_type(tree_.width());
    add_repeated(type(), base_, size(), sum);
    tree_.scan_bins(
        [&](const void* lanes, std::size_t count) { add_numbers({stored, lanes, count}, sum); });
  }

  std::string describe() const override { return std::string(kBins.name); }

 private:
  struct Stretch {
    const std::byte* lanes = nullptr;
    std::size_t begin = 0;
    std::size_t end = 0;
  };

  bool is_kept(std::size_t position) const {
    return position >= kept_.begin && position < kept_.end;
  }

  bool needs_no_copy(std::size_t position) const {
    return tree_.width() == width() && position % kGroup == 0 && !is_kept(position);
  }

  // It ends by `limit`, unless it was kept.
  Stretch stretch_with(std::size_t position, std::size_t limit, Room& room) {
    if (is_kept(position)) {
      return kept_;
    }
    const std::size_t begin = position - position % kGroup;
    const std::size_t end = std::min(begin + Tile::capacity(tree_.width()), limit);
    if (end <= next_) {
      tree_.decode(begin, end, room.bytes.data());
      return {room.bytes.data(), begin, end};
    }
    kept_ = {};
    tree_.decode(begin, end, ahead_.renew(tree_.room(end - begin)));
    return kept_ = {ahead_.data(), begin, end};
  }

  std::uint64_t base_;
  BinTree tree_;
  Buffer ahead_;
  Stretch kept_;  // in ahead_
  // Where the latest reads that followed one another began and ended.
  std::size_t scan_begin_ = 0;
  std::size_t next_ = 0;
};

}  // namespace

std::unique_ptr<NumberDecoder> open_bins(ByteReader& payload, Shape shape,
                                         const DecodeOptions& options) {
  return open_as<BinsDecoder>(payload, shape, options);
}

}  // namespace colstash::detail::numbers
