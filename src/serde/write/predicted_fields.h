// Rewrites the fields of a record that has just been encoded, where some follow from the others.
#pragma once

#include "serde/format/node.h"
#include "serde/predict/history.h"

namespace colstash::detail {

/// `out` ends with the nodes of the record's fields, which `summaries` describe. Both are brought
/// up to date.
void write_predictions(const Field& record, std::span<NodeSummary> summaries,
                       predict::History& history, UsedEncodings& used, Buffer& out);

}  // namespace colstash::detail
