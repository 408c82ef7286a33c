// Kills examples/word_count.cc with SIGKILL, and checks that it resumes to the right answer.
#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <map>
#include <optional>
#include <random>
#include <sstream>

#include "blockstore/disk/scratch_directory.h"

namespace colstash::testing {
namespace {

using Counts = std::map<std::string, long>;

// A running word count. Its output overfills the pipe, so it cannot finish until that is read.
class Process {
 public:
  explicit Process(std::vector<std::string> arguments) {
    std::vector<char*> pointers;
    for (std::string& argument : arguments) {
      pointers.push_back(argument.data());
    }
    pointers.push_back(nullptr);
    std::array<int, 2> output{};
    std::array<int, 2> log{};
    EXPECT_EQ(::pipe2(output.data(), O_CLOEXEC), 0);
    EXPECT_EQ(::pipe2(log.data(), O_CLOEXEC), 0);
    EXPECT_GT(::fcntl(output[1], F_SETPIPE_SZ, 4096), 0);
    id_ = ::fork();
    if (id_ == 0) {
      ::dup2(output[1], STDOUT_FILENO);
      ::dup2(log[1], STDERR_FILENO);
      ::execv(pointers[0], pointers.data());
      ::_exit(127);
    }
    ::close(output[1]);
    ::close(log[1]);
    output_ = ::fdopen(output[0], "r");
    log_ = ::fdopen(log[0], "r");
  }
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() {
    if (!status_) {
      ::kill(id_, SIGKILL);
      wait();
    }
    std::fclose(output_);
    std::fclose(log_);
  }

  std::string log_line() { return read(log_, '\n'); }
  std::string log() { return read(log_, EOF); }
  std::string output_line() { return read(output_, '\n'); }
  std::string output() { return read(output_, EOF); }

  int wait() {
    ::waitpid(id_, &status_.emplace(), 0);
    return WIFEXITED(*status_) ? WEXITSTATUS(*status_) : -1;
  }

 private:
  static std::string read(std::FILE* stream, int end) {
    std::string text;
    for (int letter = std::fgetc(stream); letter != end && letter != EOF;
         letter = std::fgetc(stream)) {
      text += static_cast<char>(letter);
    }
    return text;
  }

  pid_t id_;
  std::FILE* output_;
  std::FILE* log_;
  std::optional<int> status_;
};

class WordCount : public ::testing::Test {
 protected:
  WordCount() {
    for (const auto& entry : std::filesystem::directory_iterator(TEXT_DIRECTORY)) {
      if (entry.is_regular_file()) {
        command.push_back(entry.path());
        std::ifstream input(entry.path());
        for (std::string word; input >> word;) {
          ++expected[word];
        }
      }
    }
  }

  std::size_t files_left() const {
    const auto is_saved_file = [](const std::string& path) {
      return path.find("by-file.stage") != std::string::npos && path.ends_with(".block");
    };
    return command.size() - 2 - std::ranges::count_if(scratch.entries(), is_saved_file);
  }

  void expect_to_finish() {
    const std::size_t left = files_left();
    Process process(command);
    std::istringstream output(process.output());
    Counts found;
    long count = 0;
    for (std::string word; output >> count >> word;) {
      EXPECT_TRUE(found.emplace(word, count).second) << word;
    }
    EXPECT_TRUE(found == expected);

    std::istringstream log(process.log());
    std::size_t counted = 0;
    for (std::string line; std::getline(log, line);) {
      counted += static_cast<std::size_t>(line.starts_with("counting "));
    }
    EXPECT_EQ(counted, left) << log.str();
    EXPECT_EQ(process.wait(), 0) << log.str();
    EXPECT_EQ(scratch.entries(), std::vector<std::string>());
  }

  ScratchDirectory scratch;
  std::vector<std::string> command = {WORD_COUNT, scratch.path()};
  Counts expected;
};

TEST_F(WordCount, KilledAgainAndAgainItCountsOnlyTheFilesThatWereNotSaved) {
  const int seed = ::testing::UnitTest::GetInstance()->random_seed();
  SCOPED_TRACE("--gtest_shuffle --gtest_random_seed=" + std::to_string(seed));
  std::mt19937 random(seed);
  for (int round = 0; round < 4; ++round) {
    for (int kill = 0; kill <= round && files_left() > 0; ++kill) {
      const std::size_t lines = 1 + random() % files_left();
      Process victim(command);
      for (std::size_t line = 0; line < lines; ++line) {
        ASSERT_NE(victim.log_line(), "");
      }
      ::usleep(random() % 5000);
    }
    expect_to_finish();
  }
}

TEST_F(WordCount, ASecondLiveProcessIsRefusedAndAKilledOneIsResumedWithNothingToCount) {
  {
    Process first(command);
    EXPECT_NE(first.output_line(), "");
    Process second(command);
    EXPECT_NE(second.log().find("already running"), std::string::npos);
    EXPECT_EQ(second.wait(), 1);
    for (int tries = 0; tries < 6000 && files_left() > 0; ++tries) {
      ::usleep(10'000);
    }
  }
  EXPECT_EQ(files_left(), 0U);
  expect_to_finish();
}

}  // namespace
}  // namespace colstash::testing
