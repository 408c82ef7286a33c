// A saved dataset or a lone block file, and what was found wrong with it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "colstash/saved.h"

namespace block_dump {

struct Problem {
  std::string path;
  std::optional<std::size_t> chunk;
  std::string message;  ///< Names the file, and the chunk if there is one.
};

/// Opens one file at a time. Damage never throws: it is noted, once, and the rest is still read.
class Source {
 public:
  using BlockVisitor = std::function<void(const std::string& path, const colstash::Block& block)>;

  explicit Source(colstash::SavedPath found);
  /// A path at which there is nothing to read.
  Source(std::string path, const std::string& why);

  const std::string& path() const { return path_; }
  bool is_dataset() const { return is_dataset_; }
  /// False if the manifest, or the lone file, could not be opened. There is then no schema.
  bool is_open() const { return dataset_ || block_; }
  const colstash::Schema& schema() const;
  /// Null unless this is a dataset that is open.
  const colstash::Manifest* manifest() const { return dataset_ ? &dataset_->manifest() : nullptr; }

  std::size_t block_count() const;
  /// Returns false if the block cannot be opened, or `visit` throws colstash::Error.
  bool visit_block(std::size_t index, const BlockVisitor& visit);
  void visit_blocks(const BlockVisitor& visit);
  /// Runs `action`, and returns false if it throws colstash::Error.
  bool attempt(const std::string& path, std::optional<std::size_t> chunk,
               const std::function<void()>& action);
  /// Decodes every chunk of every block.
  void verify();

  const std::vector<Problem>& problems() const { return problems_; }

 private:
  void note(Problem problem);

  std::string path_;
  bool is_dataset_ = false;
  std::optional<colstash::SavedDataset> dataset_;
  std::optional<colstash::Block> block_;
  std::vector<Problem> problems_;
  std::set<std::pair<std::string, std::optional<std::size_t>>> noted_;
};

/// Where the columns named are among those of colstash::table_schema(); all of them if none is
/// named. Throws UsageError.
std::vector<std::size_t> select_columns(const Source& source,
                                        const std::vector<std::string>& names);

}  // namespace block_dump
