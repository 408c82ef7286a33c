// A source described for a person.
#pragma once

#include "options.h"
#include "output.h"
#include "source.h"

namespace block_dump {

/// Its blocks, types and columns, and the chunks and records asked for. The source is open.
void print_description(Source& source, const Options& options, Output& output);
/// The outcome of Source::verify(): a line, and one more for each problem.
void print_verdict(Source& source, Output& output);

}  // namespace block_dump
