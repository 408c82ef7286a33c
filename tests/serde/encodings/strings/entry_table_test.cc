#include "serde/encodings/strings/entry_table.h"

#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

#include "colstash/error.h"
#include "serde/encodings/simd_targets.h"

// After simd_targets.h, which says which targets there are.
#include <hwy/targets.h>

namespace colstash::detail::strings {
namespace {

constexpr std::size_t kRows = 65'536;

StringList make_entries(std::size_t count, LengthRange lengths, std::mt19937& random) {
  StringList entries(nullptr);
  for (std::size_t i = 0; i < count; ++i) {
    std::string value(lengths.longest - (i % (lengths.longest - lengths.shortest + 1)), '\0');
    for (char& letter : value) {
      letter = static_cast<char>(random());
    }
    entries.push(value);
  }
  return entries;
}

// The text has room for all, part or none of what is appended.
void check_appending(const Strings& entries, const std::vector<std::uint16_t>& codes) {
  std::string expected = "before";
  std::vector<std::uint32_t> expected_ends;
  for (const std::uint16_t code : codes) {
    expected += entries[code];
    expected_ends.push_back(static_cast<std::uint32_t>(expected.size()));
  }
  EntryTable table(entries, kRows, nullptr);
  for (const std::size_t room : {2 * expected.size(), expected.size(), std::size_t{0}}) {
    Buffer bytes;
    bytes.reserve(room);
    bytes.append("before", 6);
    std::vector<std::uint32_t> ends(codes.size());
    table.append(codes, ends.data(), bytes);
    ASSERT_EQ(std::string_view(bytes.data<char>(), bytes.size()), expected);
    ASSERT_EQ(ends, expected_ends);
  }
}

void check_dictionary(std::size_t count, LengthRange lengths) {
  SCOPED_TRACE(message(count, " entries of ", lengths.shortest, " to ", lengths.longest));
  std::mt19937 random(lengths.longest);
  const StringList entries = make_entries(count, lengths, random);
  for (const std::size_t rows : {3, 303}) {
    std::vector<std::uint16_t> codes(rows, static_cast<std::uint16_t>(count - 1));
    check_appending(entries.view(), codes);
    for (std::size_t row = 1; row + 1 < rows; ++row) {
      codes[row] = static_cast<std::uint16_t>(random() % count);
    }
    check_appending(entries.view(), codes);
  }
}

TEST(EntryTable, CodesGiveTheirEntriesAtEveryLengthOnEverySimdTarget) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    for (const std::size_t count : {1, 2, 5, 6, 32, 33}) {
      for (const std::uint32_t longest : {0, 1, 2, 3, 4, 5, 8, 9, 16, 17, 32, 33, 64, 65, 130}) {
        check_dictionary(count, {0, longest});
        check_dictionary(count, {longest, longest});
      }
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace
}  // namespace colstash::detail::strings
