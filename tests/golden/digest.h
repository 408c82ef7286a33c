// A golden file's name records what was put into it: `name.digest.block`.
#pragma once

#include <span>
#include <string>

#include "serde/format/checksum.h"
#include "serde/sample_blocks.h"

namespace colstash::test {

inline std::string digest(const Schema& schema, const Lines& rows) {
  std::string text = type_text(schema);
  for (const std::string& row : rows) {
    text += "\n" + row;
  }
  return std::to_string(detail::checksum(std::as_bytes(std::span(text))) % 1'000'000'000'000);
}

}  // namespace colstash::test
