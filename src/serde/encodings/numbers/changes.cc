// Each run of equal values once, and a bit for each position that says whether its run ends there.
// Where runs are short, that is as small as their lengths, and needs no decoding.
#include <algorithm>
#include <array>

#include "serde/encodings/numbers/bin_kernels.h"
#include "serde/encodings/numbers/decoder.h"
#include "serde/encodings/numbers/lazy_lanes.h"
#include "serde/encodings/numbers/map_kernels.h"
#include "serde/encodings/numbers/packed_array.h"
#include "serde/encodings/numbers/run_ends.h"

namespace colstash::detail::numbers {
namespace {

constexpr double kNanosecondsPerRun = 1;
// With fewer, most of the bits would be wasted.
constexpr double kLeastRunsPerValue = 0.25;

class ChangesDecoder final : public TiledDecoder {
 public:
  ChangesDecoder(ByteReader& payload, Shape shape, const DecodeOptions& options)
      : TiledDecoder(shape),
        kernels_(bin_kernels(1)),
        ends_(reinterpret_cast<const std::uint8_t*>(payload.take(packed_size(size(), 1)).data())),
        values_(open_lazily(payload, {type(), count_stored_runs()}, options)) {}

  void read(std::size_t begin, std::size_t count, void* out) override {
    if (count == 0) {
      return;
    }
    const std::size_t first = run_at(begin);
    const std::size_t end =
        begins_a_scan(begin, count, shape()) ? values_.count() : run_at(begin + count - 1) + 1;
    const std::byte* values = advance(values_.need(first, end), first, width());
    map_kernels(width()).step_through(values, ends_, begin, count, out);
  }

  void gather(Positions positions, void* out) override {
    constexpr std::size_t kValuesPerPick = 32;
    if (!lie_apart(positions, kValuesPerPick)) {
      return TiledDecoder::gather(positions, out);
    }
    for_each_batch(positions, [&](Positions batch, std::size_t first) {
      std::array<std::uint32_t, kPickBatch> runs;
      for (std::size_t i = 0; i < batch.size(); ++i) {
        runs[i] = static_cast<std::uint32_t>(run_at(batch[i]));
      }
      values_.pick({runs.data(), batch.size()}, positions.size(), advance(out, first, width()));
    });
  }

  void match(const NumberPredicate& predicate, std::uint8_t* out) override {
    Buffer storage(values_.scratch());
    auto* matches = storage.renew<std::uint8_t>(values_.count());
    values_.match(predicate, matches);
    map_kernels(1).step_through(matches, ends_, 0, size(), out);
  }

  std::string describe() const override { return described(kChanges, values_.describe()); }

 private:
  std::size_t count_stored_runs() const {
    require_sound(size() > 0, "a stream of changes holds no values");
    return kernels_.count_ones(ends_, 0, size() - 1) + 1;
  }

  // Counts from the last position that it was asked about.
  std::size_t run_at(std::size_t position) {
    run_ += position >= position_ ? kernels_.count_ones(ends_, position_, position)
                                  : 0 - kernels_.count_ones(ends_, position, position_);
    position_ = position;
    return run_;
  }

  const BinKernels& kernels_;
  const std::uint8_t* ends_;
  LazyLanes values_;
  std::size_t position_ = 0;
  std::size_t run_ = 0;  // that of position_
};

double estimate(const Sample& sample, const Choice& choice, double ceiling) {
  const std::size_t runs = count_runs(sample);
  const double share = static_cast<double>(runs) / static_cast<double>(sample.count);
  const double all_runs = sample.extrapolate(static_cast<double>(runs));
  const double ends = sample.bytes_at(1) + bytes_worth(all_runs * kNanosecondsPerRun);
  if (share < kLeastRunsPerValue || share > kMostRunsPerValue || ends >= ceiling) {
    return kUnsuited;
  }
  const Buffer lasts = last_positions(sample, runs, choice.scratch);
  const OwnedLanes values = lanes_at(sample, lasts.view<std::uint32_t>(), choice.scratch);
  return ends + estimate_derived({values.view()}, all_runs, choice.child(0, ~kRunEncodings));
}

bool encode(const Input& input, const Choice& choice, Buffer& out) {
  const std::size_t width = input.type.width;
  const std::size_t last = input.count - 1;
  auto* ends = out.extend<std::uint8_t>(packed_size(input.count, 1));
  find_kernels(width).mark_unequal(input.values, advance(input.values, 1, width), last, ends);
  OwnedLanes values(input.type, count_runs(input), choice.scratch);
  bin_kernels(width).keep(input.values, last, ends, true, values.data());
  set_lane(values.data(), values.count() - 1, width, lane_at(input.values, last, width));
  write_derived(std::move(values), choice.child(0, ~kRunEncodings), out, input.known_extent);
  return true;
}

}  // namespace

const Encoding kChanges{
    Id::changes, "changes", fits_lane, 0.1, estimate, encode, open_as<ChangesDecoder>};

}  // namespace colstash::detail::numbers
