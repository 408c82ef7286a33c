#include "serde/read/needed_parts.h"

#include <algorithm>

namespace colstash::detail {
namespace {

using Step = ReadPlan::Step;

bool reads_first_child(const ReadPlan& plan) {
  return std::ranges::any_of(plan.children, [](const ReadPlan& child) {
    return child.step != Step::absent && child.source == 0;
  });
}

void add_parts(const ReadPlan& plan, const Outline& outline, std::vector<Part>& parts) {
  if (plan.step == Step::absent) {
    return;
  }
  if (plan.step == Step::into_record || plan.step == Step::into_alternative) {
    for (const ReadPlan& child : plan.children) {
      add_parts(child, outline, parts);
    }
    return;
  }
  // A header joins the first child to what comes before it.
  if (!is_only_header(outline, *plan.stored) || reads_first_child(plan)) {
    parts.push_back(outline.part().value());
  }
  if (plan.stored->type == Type::dictionary) {
    return;  // its entries are a segment of their own
  }
  if (plan.step == Step::decode && layout_of(plan.stored->type) == Layout::alternatives) {
    for (std::size_t index = 0; index < outline.child_count(); ++index) {
      parts.push_back(outline.child(index).part().value());  // each one's rows are checked
    }
  }
  for (const ReadPlan& child : plan.children) {
    if (child.step != Step::absent && child.source < outline.child_count()) {
      const Outline inner = outline.child(child.source);
      add_parts(child, inner, parts);
      for (const std::size_t sibling : inner.sources()) {
        parts.push_back(outline.child(sibling).part().value());
      }
    }
  }
}

}  // namespace

bool is_only_header(const Outline& outline, const Field& stored) {
  return stored.type == Type::record && outline.nulls() == 0 && outline.child_count() != 0;
}

std::vector<Part> needed_parts(const ReadPlan& plan, const Outline& root) {
  std::vector<Part> parts;
  add_parts(plan, root, parts);
  if (!std::ranges::is_sorted(parts, {}, &Part::offset)) {
    std::ranges::sort(parts, {}, &Part::offset);
  }
  parts.erase(std::ranges::unique(parts, {}, &Part::offset).begin(), parts.end());
  const auto overlap = [](const Part& first, const Part& next) {
    return first.end() > next.offset;
  };
  require_sound(std::ranges::adjacent_find(parts, overlap) == parts.end(),
                "a chunk's columns overlap");
  return parts;
}

std::optional<ColumnSummary> summary_of(const ReadPlan& plan, const Outline& root) {
  if (plan.step != Step::only_child) {
    return root.summary();
  }
  const ReadPlan& child = plan.children[0];
  if (child.source >= root.child_count()) {
    return std::nullopt;
  }
  std::optional<ColumnSummary> summary = summary_of(child, root.child(child.source));
  if (summary) {
    summary->nulls = std::max(summary->nulls, root.nulls());
  }
  return summary;
}

std::optional<ColumnSummary> exact_summary_of(const ReadPlan& plan, const Outline& root) {
  if (plan.step != Step::only_child) {
    return root.summary();
  }
  const ReadPlan& child = plan.children[0];
  if (root.nulls() != 0 || child.source >= root.child_count()) {
    return std::nullopt;
  }
  return exact_summary_of(child, root.child(child.source));
}

}  // namespace colstash::detail
