#include "serde/predict/mapped.h"

#include <algorithm>
#include <utility>

#include "serde/encodings/numbers/chooser.h"
#include "serde/encodings/numbers/decoder.h"
#include "serde/encodings/numbers/distinct.h"
#include "serde/encodings/numbers/map_kernels.h"
#include "serde/encodings/numbers/reduce_kernels.h"
#include "serde/predict/row_kernels.h"
#include "serde/predict/stretch.h"

namespace colstash::detail::predict {
namespace {

using namespace numbers;

using KeyLane = std::uint16_t;
constexpr EncodingSet kForSizes = kPackings | set_of(Id::sparse);
constexpr EncodingSet kForEntries = ~set_of(Id::repeats, Id::sparse);
constexpr EncodingSet kForRanks = kPackings | set_of(Id::sparse, Id::runs);
constexpr NumberType kListSize = unsigned_type(sizeof(std::uint16_t));

// The number of each row's combination of keys.
class Combinations {
 public:
  Combinations(std::span<const Key> keys, Siblings& siblings) {
    for (const Key& key : keys) {
      keys_.push_back({siblings.open(key), static_cast<KeyLane>(key.count + 1)});
    }
  }

  static std::size_t count(std::span<const Key> keys) {
    std::size_t product = 1;
    for (const Key& key : keys) {
      product *= key.count + 1;
    }
    return product;
  }

  // The rows must fit a tile.
  void fetch(const Rows& rows, KeyLane* out) {
    rows.fetch(*keys_[0].decoder, out);
    for (const OpenKey& key : std::span(keys_).subspan(1)) {
      Tile tile;
      const auto* minor = static_cast<const KeyLane*>(tile.data());
      rows.fetch(*key.decoder, tile.data());
      const KeyLane radix = key.radix;
      for (std::size_t i = 0, size = rows.size(); i < size; ++i) {
        out[i] = static_cast<KeyLane>(out[i] * radix + minor[i]);
      }
    }
  }

 private:
  struct OpenKey {
    std::unique_ptr<NumberDecoder> decoder;
    KeyLane radix;
  };

  std::vector<OpenKey> keys_;
};

void write_keys(std::span<const Key> keys, Buffer& out) {
  write_varint(out, keys.size());
  for (const Key& key : keys) {
    write_varint(out, key.stream.index());
    write_lane(out, key.low, sizeof(key.low));
    write_varint(out, key.count);
  }
}

std::vector<Key> read_keys(ByteReader& payload, std::size_t most_combinations) {
  std::vector<Key> keys(read_count(payload, Mapping::kMostKeys));
  for (Key& key : keys) {
    const std::uint64_t name = payload.varint();
    key.stream = {name >> 1, static_cast<Side>(name & 1)};
    key.low = read_lane(payload, sizeof(key.low));
    key.count = read_count(payload, most_combinations);
    require_sound(key.count != 0, "a mapping has no keys");
  }
  require_sound(!keys.empty() && Combinations::count(keys) <= most_combinations,
                "a mapping has no keys, or too many");
  return keys;
}

// No index can leave the entries, so untrusted bytes need no pass over the rows.
class MappingDecoder final : public StretchDecoder {
 public:
  MappingDecoder(std::span<const Key> keys, ByteReader& payload, Shape shape, Siblings& siblings)
      : StretchDecoder(shape, sizeof(KeyLane)),
        combinations_(keys, siblings),
        list_count_(Combinations::count(keys)),
        entry_count_(read_count(payload, std::min(shape.count, kMostDistinct))),
        starts_(siblings.options().scratch),
        entries_(siblings.options().scratch) {
    require_sound(entry_count_ != 0, "a mapping has no values");
    const bool has_ranks = read_count(payload, 1) != 0;
    stored_sizes_ = open_derived(payload, {kListSize, list_count_}, siblings.options());
    stored_entries_ = open_derived(payload, {shape.type, entry_count_}, siblings.options());
    if (has_ranks) {
      ranks_ = open_numbers(payload, kUint8, shape.count, siblings.options());
    }
    for (const Key& key : keys) {
      sources_ += (sources_.empty() ? "" : ", ") + siblings.name(key.stream);
    }
  }

  std::string describe() const override {
    return message(kMappedName, "[", sources_, "](", stored_entries_->describe(),
                   ranks_ ? ", " + ranks_->describe() : "", ")");
  }

 private:
  void decode(const Rows& rows, void* out) override {
    if (entries_.empty()) {
      load_lists();
    }
    Tile tile;
    auto* keys = static_cast<KeyLane*>(tile.data());
    combinations_.fetch(rows, keys);
    if (ranks_) {
      Tile ranks;
      rows.fetch(*ranks_, ranks.data());
      with_lane(width(), [&]<class Lane>(Lane) {
        look_up(keys, static_cast<std::uint8_t*>(ranks.data()), rows.size(),
                static_cast<Lane*>(out));
      });
    } else if (list_count_ <= kFewKeys) {
      row_kernels(width()).look_up_few(entries_.data(), keys, rows.size(), out);
    } else {
      map_kernels(width()).look_up(entries_.data(), keys, sizeof(KeyLane), 0, rows.size(), out);
    }
  }

  template <class Lane>
  void look_up(const KeyLane* keys, const std::uint8_t* ranks, std::size_t count, Lane* out) const {
    const Code* starts = starts_.data<Code>();
    const Lane* entries = entries_.data<Lane>();
    // Loads limit the speed, so each takes the keys or the ranks of two rows.
    std::size_t i = 0;
#pragma GCC unroll 4
    for (; i + 2 <= count; i += 2) {
      const std::size_t both_keys = load<std::uint32_t>(keys + i);
      const std::size_t both_ranks = load<std::uint16_t>(ranks + i);
      out[i] = entries[starts[both_keys & 0xFFFF] + (both_ranks & 0xFF)];
      out[i + 1] = entries[starts[both_keys >> 16] + (both_ranks >> 8)];
    }
    if (i < count) {
      out[i] = entries[std::size_t{starts[keys[i]]} + ranks[i]];
    }
  }

  // With no ranks, it keeps the first entry of each list, by key.
  void load_lists() {
    Code* starts = starts_.renew<Code>(list_count_ + 1);
    starts[0] = 0;
    stored_sizes_->read(0, list_count_, starts + 1);
    require_sound(reduce_kernels(sizeof(Code)).sum(starts + 1, list_count_, 0) == entry_count_,
                  "the lists of a mapping do not add up to its values");
    map_kernels(sizeof(Code)).accumulate(starts + 1, list_count_, 0);

    Buffer entries(entries_.reservation());
    entries.resize((entry_count_ + Mapping::kLongestList) * width());
    stored_entries_->read(0, entry_count_, entries.data());
    std::memset(entries.data() + entry_count_ * width(), 0, Mapping::kLongestList * width());
    if (ranks_) {
      entries_ = std::move(entries);
    } else {
      map_kernels(width()).look_up(entries.data(), starts, sizeof(Code), 0, list_count_,
                                   entries_.renew(list_count_ * width()));
    }
  }

  Combinations combinations_;
  std::size_t list_count_;
  std::size_t entry_count_;
  std::unique_ptr<NumberDecoder> stored_sizes_;
  std::unique_ptr<NumberDecoder> stored_entries_;
  std::unique_ptr<NumberDecoder> ranks_;  // null if every rank is 0
  std::string sources_;
  Buffer starts_;
  Buffer entries_;
};

std::optional<std::vector<Key>> find_keys(const Mapping& mapping, Siblings& siblings) {
  const std::size_t most = Mapping::most_combinations(siblings.rows());
  std::vector<Key> keys;
  for (const StreamName stream : mapping.keys) {
    const OwnedLanes lanes = siblings.core(stream, Reach::codes).decode(siblings.options().scratch);
    const Extent extent = extent_of(lanes.view());
    const std::uint64_t span = spread(extent, lanes.type.width);
    if (span >= most) {
      return std::nullopt;
    }
    keys.push_back({stream, extent.low, span + 1});
  }
  return Combinations::count(keys) <= most ? std::optional(keys) : std::nullopt;
}

// A pair is `combination * value_count + value`. Turns the rows into pairs, and numbers those.
std::optional<Distinct> find_pairs(std::span<const Key> keys, const Distinct& values,
                                   Siblings& siblings) {
  const std::size_t rows = values.codes.count();
  const auto value_count = static_cast<std::uint32_t>(values.entries.count());
  OwnedLanes pairs(kUint32, rows, siblings.options().scratch);
  Combinations combinations(keys, siblings);
  for_each_tile(rows, sizeof(KeyLane), [&](std::size_t first, std::size_t count) {
    Tile tile;
    auto* combination = static_cast<KeyLane*>(tile.data());
    combinations.fetch({first, count}, combination);
    const Code* value = values.codes.buffer.data<Code>() + first;
    std::uint32_t* pair = pairs.buffer.data<std::uint32_t>() + first;
    for (std::size_t i = 0; i < count; ++i) {
      pair[i] = combination[i] * value_count + value[i];
    }
  });
  const Extent extent{0, Combinations::count(keys) * value_count - 1};
  return find_distinct({pairs.view(), extent}, std::min(rows, kMostDistinct),
                       siblings.options().scratch);
}

// By combination, and then the commonest first.
OwnedLanes in_list_order(const Distinct& pairs, std::uint32_t value_count) {
  Reservation* scratch = pairs.codes.buffer.reservation();
  OwnedLanes places(kUint32, pairs.entries.count(), scratch);
  const std::span place(places.buffer.data<std::uint32_t>(), places.count());
  std::ranges::fill(place, 0);
  for (const Code pair : pairs.codes.buffer.view<Code>()) {
    ++place[pair];
  }
  constexpr std::uint32_t kMostUses = 0xFFFF;
  for (std::size_t pair = 0; pair < place.size(); ++pair) {
    const std::uint32_t combination =
        pairs.entries.buffer.data<std::uint32_t>()[pair] / value_count;
    place[pair] = combination << 16 | (kMostUses - std::min(place[pair], kMostUses));
  }
  OwnedLanes order = codes_up_to(place.size(), scratch);
  sort_by(places.view(), order);
  return order;
}

struct Lists {
  OwnedLanes sizes;
  OwnedLanes entries;
  OwnedLanes ranks;  // of each pair
  bool has_ranks = false;
};

std::optional<Lists> make_lists(const Distinct& pairs, const OwnedLanes& values,
                                std::size_t list_count) {
  Reservation* scratch = values.buffer.reservation();
  const std::size_t width = values.type.width;
  const auto value_count = static_cast<std::uint32_t>(values.count());
  Lists lists{{kListSize, list_count, scratch},
              {values.type, pairs.entries.count(), scratch},
              {kUint8, pairs.entries.count(), scratch}};
  auto* sizes = lists.sizes.buffer.data<std::uint16_t>();
  std::fill_n(sizes, list_count, 0);
  const OwnedLanes order = in_list_order(pairs, value_count);
  std::size_t next = 0;
  for (const Code code : order.buffer.view<Code>()) {
    const std::uint32_t pair = pairs.entries.buffer.data<std::uint32_t>()[code];
    const std::size_t rank = sizes[pair / value_count]++;
    if (rank == Mapping::kLongestList) {
      return std::nullopt;
    }
    lists.has_ranks |= rank != 0;
    lists.ranks.buffer.data<std::uint8_t>()[code] = static_cast<std::uint8_t>(rank);
    set_lane(lists.entries.data(), next++, width,
             lane_at(values.data(), pair % value_count, width));
  }
  return lists;
}

}  // namespace

double Mapping::nanoseconds(std::size_t count) const {
  const double look_up = combinations <= kFewKeys ? 0.15 : 0.7;
  const double with_ranks = 1 + 0.8 * std::min(rank_bits, 1.0);
  const double each =
      (rank_bits == 0 ? look_up : with_ranks) + 0.6 * static_cast<double>(keys.size() - 1);
  return each * static_cast<double>(count) + 1.5 * static_cast<double>(combinations);
}

bool write_mapped(Mapping& mapping, const CoreStream& core, Siblings& siblings,
                  const Choice& choice, Buffer& out) {
  const std::size_t rows = core.shape.count;
  const std::optional<std::vector<Key>> keys = find_keys(mapping, siblings);
  if (!keys) {
    return false;
  }
  const std::optional<Distinct> values = find_distinct(
      {core.decode(choice.scratch).view()}, std::min(rows, kMostDistinct), choice.scratch);
  const std::optional<Distinct> pairs =
      values ? find_pairs(*keys, *values, siblings) : std::nullopt;
  std::optional<Lists> lists =
      pairs ? make_lists(*pairs, values->entries, Combinations::count(*keys)) : std::nullopt;
  if (!lists) {
    return false;
  }

  mapping.combinations = Combinations::count(*keys);
  mapping.rank_bits = 0;
  write_stream(out, static_cast<EncodingId>(Id::mapped), [&] {
    write_keys(*keys, out);
    write_varint(out, lists->entries.count());
    write_varint(out, lists->has_ranks ? 1 : 0);
    write_derived(std::move(lists->sizes), choice.child(0, kForSizes), out);
    write_derived(std::move(lists->entries), choice.child(1, kForEntries), out);
    if (lists->has_ranks) {
      OwnedLanes ranks(kUint8, rows, choice.scratch);
      map_kernels(1).look_up(lists->ranks.data(), pairs->codes.data(), sizeof(Code), 0, rows,
                             ranks.data());
      const std::size_t start = out.size();
      write_best({ranks.view()}, choice.child(2, kForRanks), out);
      mapping.rank_bits = 8 * static_cast<double>(out.size() - start) / static_cast<double>(rows);
    }
  });
  note_use(choice.used, static_cast<EncodingId>(Id::mapped));
  return true;
}

std::unique_ptr<NumberDecoder> open_mapped(ByteReader& payload, Shape shape, Siblings& siblings) {
  const std::vector<Key> keys = read_keys(payload, Mapping::most_combinations(siblings.rows()));
  return std::make_unique<MappingDecoder>(keys, payload, shape, siblings);
}

}  // namespace colstash::detail::predict
