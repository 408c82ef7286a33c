// Printing the results on standard output.
#pragma once

#include "measure.h"
#include "plan.h"

namespace persist_count {

void print_table(const Plan& plan, const Results& results);
void print_json(const Plan& plan, const Results& results);

}  // namespace persist_count
