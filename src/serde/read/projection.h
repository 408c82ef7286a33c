// What a scan's `columns` and `as` make of a block's records.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "colstash/scan.h"
#include "serde/read/read_plan.h"
#include "serde/read/repetitive_text.h"

namespace colstash::detail {

class Projection {
 public:
  /// The whole records, as `wanted`.
  explicit Projection(Schema wanted) : wanted_(std::move(wanted)) {}
  /// Throws if a column is unknown. `live` is as for plan_records().
  Projection(const Schema& stored, const std::vector<std::size_t>& live,
             const ScanOptions& options);

  /// Makes dictionaries of these text columns. It must come before plan().
  void code_text(const ColumnNames& names);

  /// That of the batches.
  const Schema& schema() const { return batches_ ? *batches_ : wanted_; }
  Schema take_schema() && { return std::move(batches_ ? *batches_ : wanted_); }
  /// As plan_records(). The projection must stay where it is for as long as the plan is used.
  ReadPlan plan(const Schema& stored, const std::vector<std::size_t>& live,
                const std::vector<bool>* blank) const;

 private:
  void project(const Schema& source, const std::vector<std::string>& columns);

  /// What is matched with the stored type. Here a nested field is still within its records, which
  /// have lost their other fields.
  Schema wanted_;
  std::optional<Schema> batches_;    // if they are not of the type `wanted_`
  std::vector<std::size_t> depths_;  // the records around each of those
};

}  // namespace colstash::detail
