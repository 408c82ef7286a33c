#include "serde/predict/aligned.h"

#include <cstring>
#include <utility>

#include "serde/column/nulls.h"
#include "serde/encodings/numbers/decoder.h"

namespace colstash::detail::predict {
namespace {

using namespace numbers;

// Positions that lie further apart than this, on average, are looked for one at a time.
constexpr std::size_t kWideGap = 16;

std::size_t values_among(const SharedValidity& rows, std::size_t first, std::size_t count) {
  return rows ? count_valid(rows->view<std::uint8_t>().subspan(first, count)) : count;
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
      *present = source_rows_ ? flags(source_rows_)[place.row] : std::uint8_t{1};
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
    const Place from = position < last_.target ? Place{} : last_;
    std::size_t row = from.row;
    // A row has at most one value, so this never goes too far.
    for (std::size_t missing = position - from.target; missing != 0;) {
      row = skip_nulls(row);
      const std::size_t found = values_among(target_rows_, row, missing);
      row += std::exchange(missing, missing - found);
    }
    row = skip_nulls(row);
    last_ = {row, from.source + values_among(source_rows_, from.row, row - from.row), position};
    return last_;
  }

  std::size_t skip_nulls(std::size_t row) const {
    if (!target_rows_) {
      return row;
    }
    const Validity all = flags(target_rows_);
    if (row == all.size() || all[row] != 0) {
      return row;
    }
    const void* valid = std::memchr(&all[row], 1, all.size() - row);
    return valid == nullptr ? all.size() : static_cast<const std::uint8_t*>(valid) - all.data();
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
  if (source_rows && target_rows &&
      std::memcmp(source_rows->data(), target_rows->data(), target_rows->size()) == 0) {
    return source;
  }
  return std::make_unique<AlignedDecoder>(std::move(source), std::move(source_rows),
                                          std::move(target_rows), shape, scratch);
}

}  // namespace colstash::detail::predict
