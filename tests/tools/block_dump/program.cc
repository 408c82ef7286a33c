#include "program.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>

namespace colstash::testing {

BlockDump::BlockDump() : directory_(::testing::TempDir() + "block-dump-XXXXXX") {
  if (::mkdtemp(directory_.data()) == nullptr) {
    throw std::runtime_error("cannot make " + directory_);
  }
}

BlockDump::~BlockDump() {
  std::filesystem::remove_all(directory_);
}

std::string BlockDump::read(const std::string& name) const {
  std::ifstream file(path(name), std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

void BlockDump::write(const std::string& name, std::string_view bytes) const {
  std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
  std::ofstream(path(name), std::ios::binary) << bytes;
}

void BlockDump::write(const std::string& name, const Block& block) const {
  std::string bytes;
  block.write([&](std::span<const std::byte> part) {
    bytes.append(reinterpret_cast<const char*>(part.data()), part.size());
  });
  write(name, bytes);
}

void BlockDump::flip_byte(const std::string& name, std::uint64_t offset) const {
  std::string bytes = read(name);
  bytes.at(offset) ^= 1;
  write(name, bytes);
}

Outcome BlockDump::run(const std::string& arguments, const std::string& reader) const {
  const std::string command = "cd '" + directory_ + "' && { '" BLOCK_DUMP "' " + arguments +
                              " 2>.err; echo $? >.status; } | " + reader + " >.out";
  EXPECT_EQ(std::system(command.c_str()), 0) << command;
  return {std::stoi(read(".status")), read(".out"), read(".err")};
}

std::string BlockDump::output_of(const std::string& arguments) const {
  const Outcome outcome = run(arguments);
  EXPECT_EQ(outcome.status, 0) << arguments;
  EXPECT_EQ(outcome.err, "") << arguments;
  return outcome.out;
}

::testing::AssertionResult contains(std::string_view text, std::string_view part) {
  if (text.find(part) == std::string_view::npos) {
    return ::testing::AssertionFailure() << "no '" << part << "' in:\n" << text;
  }
  return ::testing::AssertionSuccess();
}

}  // namespace colstash::testing
