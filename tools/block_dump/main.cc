// block-dump: describes, prints and checks what colstash saved. See docs/tools.md.
#include <algorithm>
#include <cerrno>
#include <clocale>
#include <csignal>
#include <system_error>
#include <utility>

#include "colstash/error.h"
#include "json_report.h"
#include "options.h"
#include "output.h"
#include "records.h"
#include "source.h"
#include "text_report.h"

namespace block_dump {
namespace {

constexpr int kBadData = 1;
constexpr int kBadUsage = 2;

class Dump {
 public:
  // A verification goes on after its reader has left, since the exit status is its answer.
  explicit Dump(Options options) : options_(std::move(options)), output_(options_.verify) {}

  int run() {
    try {
      print_all();
    } catch (const OutputEnded& ended) {
      if (ended.error != EPIPE) {
        complain("cannot write the output: " + std::generic_category().message(ended.error));
        return kBadData;
      }
    }
    return status_;
  }

 private:
  void print_all() {
    output_.print(options_.help);
    if (options_.json) {
      json_.emplace(output_);
    }
    for (const std::string& path : options_.paths) {
      print_path(path);
    }
    if (json_) {
      json_->finish(status_ == 0);
    }
    output_.flush();
  }

  void print_path(const std::string& path) {
    std::vector<colstash::SavedPath> found;
    std::string why = "there is no saved dataset or block file in it";
    try {
      found = colstash::find_saved(path);
    } catch (const colstash::Error& error) {
      why = error.what();
    }
    if (found.empty()) {
      print_source(Source(path, why));
    }
    for (colstash::SavedPath& saved : found) {
      print_source(Source(std::move(saved)));
    }
  }

  void print_source(Source source) {
    if (options_.verify) {
      source.verify();
    }
    const bool has_verdict = options_.verify && !json_ && options_.format == Format::table;
    try {
      print_contents(source);
      if (has_verdict) {
        print_verdict(source, output_);
      }
      output_.flush();
    } catch (const UsageError& error) {
      output_.flush();
      fail(kBadUsage, error.what());
    } catch (const OutputEnded&) {
      fail_for_problems(source);
      throw;
    }
    if (has_verdict && !source.problems().empty()) {
      status_ = std::max(status_, kBadData);
    } else {
      fail_for_problems(source);
    }
  }

  void print_contents(Source& source) {
    if (json_) {
      json_->add(source, options_);
    } else if (!source.is_open()) {
      return;
    } else if (options_.format == Format::csv) {
      print_csv(source, options_, output_, csv_header_);
    } else if (options_.format == Format::jsonl) {
      visit_json_records(source, options_,
                         [this](const std::string& record) { output_.print(record + "\n"); });
    } else if (!options_.verify || options_.chunks || options_.records) {
      output_.print(std::exchange(separator_, "\n"));
      print_description(source, options_, output_);
    }
  }

  void fail_for_problems(const Source& source) {
    for (const Problem& problem : source.problems()) {
      fail(kBadData, problem.message);
    }
  }

  void fail(int status, std::string_view message) {
    complain(message);
    status_ = std::max(status_, status);
  }

  Options options_;
  Output output_;
  std::optional<JsonReport> json_;
  std::optional<std::string> csv_header_;
  std::string_view separator_;
  int status_ = 0;
};

}  // namespace
}  // namespace block_dump

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);
  std::setlocale(LC_CTYPE, "C.UTF-8");  // for the widths of characters: the output is always UTF-8
  try {
    return block_dump::Dump(block_dump::parse_options(argc, argv)).run();
  } catch (const block_dump::UsageError& error) {
    block_dump::complain(error.what());
    return block_dump::kBadUsage;
  } catch (const std::exception& error) {
    block_dump::complain(error.what());
    return block_dump::kBadData;
  }
}
