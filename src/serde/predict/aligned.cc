#include "serde/predict/aligned.h"

#include <utility>

#include "serde/column/nulls.h"
#include "serde/encodings/numbers/decoder.h"

namespace colstash::detail::predict {
namespace {

using namespace numbers;

// Positions that lie further apart than this, on average, are looked for one at a time.
constexpr std::size_t kWideGap = 16;

std::size_t count_eight(const std::uint8_t* flags) {
  return load<std::uint64_t>(flags) * 0x0101'0101'0101'0101 >> 56;
}

class AlignedDecoder final : public TiledDecoder {
 public:
  AlignedDecoder(std::unique_ptr<NumberDecoder> source, SharedValidity source_rows,
                 SharedValidity target_rows, Shape shape, Reservation* scratch)
      : TiledDecoder(shape),
        source_(std::move(source)),
        source_rows_(std::move(source_rows)),
        target_rows_(std::move(target_rows)),
        values_(scratch),
        present_(scratch) {}

  void read(std::size_t begin, std::size_t count, void* out) override {
    const Place first = seek(begin);
    const Place end = seek(begin + count);
    const std::size_t rows = end.row - first.row;
    const std::size_t found = end.source - first.source;
    void* by_row = rows == count ? out : values_.renew(rows * width());
    if (found != 0) {
      source_->read(first.source, found, by_row);
    }
    if (found != rows) {
      spread_values(by_row, width(), flags(source_rows_).subspan(first.row, rows), found);
    }
    if (rows != count) {
      drop_nulls(by_row, width(), flags(target_rows_).subspan(first.row, rows), out);
    }
  }

  void gather(Positions positions, void* out) override {
    if (positions.empty() || positions.back() - positions.front() < kWideGap * positions.size()) {
      return TiledDecoder::gather(positions, out);
    }
    auto* sources = values_.renew<std::uint32_t>(positions.size());
    auto* present = present_.renew<std::uint8_t>(positions.size());
    std::size_t found = 0;
    for (const std::uint32_t position : positions) {
      const Place place = seek(position);
      sources[found] = static_cast<std::uint32_t>(place.source);
      *present = flags(source_rows_)[place.row];
      found += *present++;
    }
    if (found != 0) {
      source_->gather({sources, found}, out);
    }
    spread_values(out, width(), present_.view<std::uint8_t>(), found);
  }

  std::string describe() const override { return source_->describe(); }

 private:
  // A row, and how many values each stream has before it.
  struct Place {
    std::size_t row = 0;
    std::size_t source = 0;
    std::size_t target = 0;
  };

  static Validity flags(const SharedValidity& rows) { return rows->view<std::uint8_t>(); }

  // The row that has this position in the target, or the end of the rows.
  Place seek(std::size_t position) {
    constexpr std::size_t kStride = 1024;
    const Validity source = flags(source_rows_);
    const Validity target = flags(target_rows_);
    Place at = position < last_.target ? Place{} : last_;
    while (position - at.target >= kStride) {
      at = {at.row + kStride, at.source + count_valid(source.subspan(at.row, kStride)),
            at.target + count_valid(target.subspan(at.row, kStride))};
    }
    while (at.row + 8 <= target.size() && at.target + count_eight(&target[at.row]) <= position) {
      at = {at.row + 8, at.source + count_eight(&source[at.row]),
            at.target + count_eight(&target[at.row])};
    }
    while (at.row < target.size() && at.target + target[at.row] <= position) {
      at = {at.row + 1, at.source + source[at.row], at.target + target[at.row]};
    }
    return last_ = at;
  }

  std::unique_ptr<NumberDecoder> source_;
  SharedValidity source_rows_;
  SharedValidity target_rows_;
  Place last_;
  Buffer values_;
  Buffer present_;
};

}  // namespace

std::unique_ptr<NumberDecoder> align(std::unique_ptr<NumberDecoder> source,
                                     SharedValidity source_rows, SharedValidity target_rows,
                                     Shape shape, Reservation* scratch) {
  if (std::memcmp(source_rows->data(), target_rows->data(), target_rows->size()) == 0) {
    return source;
  }
  return std::make_unique<AlignedDecoder>(std::move(source), std::move(source_rows),
                                          std::move(target_rows), shape, scratch);
}

}  // namespace colstash::detail::predict
