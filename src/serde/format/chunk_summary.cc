#include "serde/format/chunk_summary.h"

#include <algorithm>

namespace colstash::detail {
namespace {

constexpr std::uint64_t kHasLow = 1;
constexpr std::uint64_t kHasHigh = 2;
constexpr unsigned kFlagBits = 2;

void write_numbers(Buffer& out, const std::vector<std::uint64_t>& numbers) {
  write_varint(out, numbers.size());
  for (const std::uint64_t number : numbers) {
    write_varint(out, number);
  }
}

std::vector<std::uint64_t> read_numbers(ByteReader& reader) {
  std::vector<std::uint64_t> numbers;
  for (std::uint64_t left = reader.varint(); left > 0; --left) {
    numbers.push_back(reader.varint());
  }
  return numbers;
}

}  // namespace

void ColumnSummary::set_keys(const KeyRange& keys, NumberType type) {
  low.emplace(reinterpret_cast<const char*>(keys.low.words.data()), type.width);
  high.emplace(reinterpret_cast<const char*>(keys.high.words.data()), type.width);
}

std::optional<KeyRange> ColumnSummary::keys(NumberType type) const {
  if (!low || !high) {
    return std::nullopt;
  }
  require_sound(low->size() == type.width && high->size() == type.width,
                "a bound is not as wide as its column");
  const bool is_signed = type.kind != NumberType::Kind::unsigned_integer;
  return KeyRange{Int256::load(low->data(), type.width, is_signed),
                  Int256::load(high->data(), type.width, is_signed)};
}

bool is_mixed(const std::vector<std::uint64_t>& alternative_rows) {
  return std::ranges::count_if(alternative_rows, [](std::uint64_t rows) { return rows != 0; }) > 1;
}

void ChunkSummary::add_alternative_rows(std::vector<std::uint64_t>& totals) const {
  totals.resize(std::max(totals.size(), alternative_rows.size()));
  for (std::size_t i = 0; i < alternative_rows.size(); ++i) {
    totals[i] += alternative_rows[i];
  }
}

void ChunkSummary::write(Buffer& out) const {
  write_numbers(out, dictionaries);
  write_numbers(out, alternative_rows);
  write_varint(out, columns.size());
  for (const ColumnSummary& column : columns) {
    const std::uint64_t flags = (column.low ? kHasLow : 0) | (column.high ? kHasHigh : 0);
    write_varint(out, column.nulls << kFlagBits | flags);
    if (column.low) {
      write_text(out, *column.low);
    }
    if (column.high) {
      write_text(out, *column.high);
    }
  }
}

ChunkSummary ChunkSummary::read(ByteReader& reader) {
  ChunkSummary summary;
  summary.dictionaries = read_numbers(reader);
  summary.alternative_rows = read_numbers(reader);
  for (std::uint64_t left = reader.varint(); left > 0; --left) {
    const std::uint64_t head = reader.varint();
    ColumnSummary& column = summary.columns.emplace_back();
    column.nulls = head >> kFlagBits;
    if ((head & kHasLow) != 0) {
      column.low = reader.text();
    }
    if ((head & kHasHigh) != 0) {
      column.high = reader.text();
    }
  }
  return summary;
}

}  // namespace colstash::detail
