// Vectors, matrices and labelled points, ready to store. They have the members of MLlib's.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "colstash/export.h"
#include "colstash/records/column_range.h"
#include "colstash/records/containers.h"
#include "colstash/records/declare.h"
#include "colstash/records/variants.h"

namespace colstash {

/// Stored as a plain list, so any column of lists of doubles reads as one.
struct DenseVector {
  std::vector<double> values;

  bool operator==(const DenseVector& other) const = default;
};

struct SparseVector {
  std::int32_t size = 0;
  std::vector<std::int32_t> indices;  ///< Ascending, one for each value.
  std::vector<double> values;

  bool operator==(const SparseVector& other) const = default;
};
COLSTASH_RECORD(SparseVector, size, indices, values)

using Vector = std::variant<DenseVector, SparseVector>;

struct DenseMatrix {
  std::int32_t rows = 0;
  std::int32_t columns = 0;
  std::vector<double> values;  ///< Column after column, or if `transposed` row after row.
  bool transposed = false;

  bool operator==(const DenseMatrix& other) const = default;
};
COLSTASH_RECORD(DenseMatrix, rows, columns, values, transposed)

/// Compressed sparse columns, or if `transposed` compressed sparse rows.
struct SparseMatrix {
  std::int32_t rows = 0;
  std::int32_t columns = 0;
  std::vector<std::int32_t> starts;   ///< Where each column begins in `values`, then their end.
  std::vector<std::int32_t> indices;  ///< The row of each value.
  std::vector<double> values;
  bool transposed = false;

  bool operator==(const SparseMatrix& other) const = default;
};
COLSTASH_RECORD(SparseMatrix, rows, columns, starts, indices, values, transposed)

using Matrix = std::variant<DenseMatrix, SparseMatrix>;

struct LabeledPoint {
  double label = 0;
  Vector features;

  bool operator==(const LabeledPoint& other) const = default;
};
COLSTASH_RECORD(LabeledPoint, label, features)

/// What column<DenseVector>() yields: vectors of one length, lent end to end. A change of length
/// starts a new batch.
struct DenseVectors {
  std::size_t count = 0;
  std::size_t dimension = 0;
  std::span<const double> values;  ///< `count` times `dimension` of them.

  std::span<const double> operator[](std::size_t index) const {
    return values.subspan(index * dimension, dimension);
  }
};

namespace detail {

template <>
struct StandardCodec<DenseVector> : CodecBase {
  using Values = Codec<std::vector<double>>;

  static std::string_view name() { return "DenseVector"; }
  static Field describe() { return Values::describe(); }
  static void write(Column& column, const DenseVector& vector) {
    Values::write(column, vector.values);
  }

  struct Reader {
    Values::Reader values;

    void bind(const Column& column) { values.bind(column); }
    void read(std::size_t row, DenseVector& vector) { values.read(row, vector.values); }
  };
};

template <>
class COLSTASH_API ColumnCursor<DenseVector> : public ColumnTiles {
 public:
  using Value = DenseVectors;

  explicit ColumnCursor(Scan scan);

  Value& value() { return vectors_; }
  bool next(Place place);

 private:
  DenseVectors vectors_;
  std::size_t row_ = 0;  // the first of the tile that is yet to be lent
};

}  // namespace detail
}  // namespace colstash
