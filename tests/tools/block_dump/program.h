// Runs the real block-dump, in a directory of files that the test writes.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "colstash/block.h"

namespace colstash::testing {

struct Outcome {
  int status = -1;
  std::string out;
  std::string err;
};

class BlockDump : public ::testing::Test {
 protected:
  BlockDump();
  ~BlockDump() override;

  std::string path(const std::string& name) const { return directory_ + "/" + name; }
  std::string read(const std::string& name) const;
  void write(const std::string& name, std::string_view bytes) const;
  void write(const std::string& name, const Block& block) const;
  void flip_byte(const std::string& name, std::uint64_t offset) const;

  /// `arguments` are read by the shell. The output is what comes out of `reader`.
  Outcome run(const std::string& arguments, const std::string& reader = "cat") const;
  /// The output of a run that must succeed in silence.
  std::string output_of(const std::string& arguments) const;

 private:
  std::string directory_;
};

::testing::AssertionResult contains(std::string_view text, std::string_view part);

}  // namespace colstash::testing
