#include "serde/format/chunk_summary.h"

#include <algorithm>

namespace colstash::detail {
namespace {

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
}

ChunkSummary ChunkSummary::read(ByteReader& reader) {
  ChunkSummary summary;
  summary.dictionaries = read_numbers(reader);
  summary.alternative_rows = read_numbers(reader);
  return summary;
}

}  // namespace colstash::detail
