#include "serde/predict/shared_sources.h"

#include <algorithm>
#include <cstring>

#include "serde/encodings/numbers/decoder.h"
#include "serde/encodings/numbers/find_kernels.h"
#include "serde/encodings/numbers/map_kernels.h"

namespace colstash::detail::predict {

using namespace numbers;

class SharedSources::Decoder final : public TiledDecoder {
 public:
  Decoder(const CoreStream& core, const DecodeOptions& options, Gathered& gathered)
      : TiledDecoder(core.shape), core_(core), options_(options), gathered_(gathered) {}

  void read(std::size_t begin, std::size_t count, void* out) override {
    // Wider lanes take about as long to copy as to decode.
    if (gathered_.all.empty() && width() <= sizeof(std::uint16_t) &&
        begins_a_scan(begin, count, shape())) {
      Buffer all(options_.scratch);
      opened().read(0, size(), all.renew(size() * width()));
      gathered_.all = std::move(all);
    }
    if (gathered_.all.empty()) {
      return opened().read(begin, count, out);
    }
    std::memcpy(out, advance(gathered_.all.data(), begin, width()), count * width());
  }

  void gather(Positions positions, void* out) override {
    if (positions.empty()) {
      return;
    }
    if (!gathered_.all.empty()) {
      return pick(gathered_.all.data(), width(), positions, out);
    }
    const Positions known = gathered_.positions.view<std::uint32_t>();
    const std::size_t first = count_below(known, positions.front());
    const std::size_t bytes = positions.size() * width();
    if (positions.size() <= known.size() - first &&
        std::ranges::equal(positions, known.subspan(first, positions.size()))) {
      std::memcpy(out, advance(gathered_.values.data(), first, width()), bytes);
      return;
    }
    opened().gather(positions, out);
    if (first == known.size()) {
      gathered_.values.resize(first * width());  // in case the positions once found no room
      gathered_.values.append(out, bytes);
      gathered_.positions.append(positions.data(), positions.size_bytes());
    }
  }

  std::string describe() const override { return core_.open(options_)->describe(); }

 private:
  NumberDecoder& opened() {
    if (!opened_) {
      opened_ = core_.open(options_);
    }
    return *opened_;
  }

  CoreStream core_;
  DecodeOptions options_;
  Gathered& gathered_;
  std::unique_ptr<NumberDecoder> opened_;
};

bool SharedSources::suits(const CoreStream& core, const DecodeOptions& options) {
  const Id id{core.stream().encoding};
  return !options.untrusted && id != Id::plain && id != Id::constant && id != Id::sequence &&
         id != Id::bit_packed;
}

std::unique_ptr<NumberDecoder> SharedSources::open(const CoreStream& core,
                                                   const DecodeOptions& options) {
  Gathered& gathered = gathered_.try_emplace(core.bytes.data(), options.scratch).first->second;
  return std::make_unique<Decoder>(core, options, gathered);
}

void SharedSources::forget() {
  for (auto& [core, gathered] : gathered_) {
    gathered.positions.clear();
    gathered.values.clear();
  }
}

}  // namespace colstash::detail::predict
