// All of colstash's C++ API. Start reading at store.h; C programs include c.h instead.
#pragma once

// IWYU pragma: begin_exports
#include "colstash/arrow.h"
#include "colstash/block.h"
#include "colstash/block_writer.h"
#include "colstash/column.h"
#include "colstash/dataset.h"
#include "colstash/error.h"
#include "colstash/filter.h"
#include "colstash/inspect.h"
#include "colstash/job.h"
#include "colstash/limits.h"
#include "colstash/memory.h"
#include "colstash/records.h"
#include "colstash/saved.h"
#include "colstash/scalar.h"
#include "colstash/scan.h"
#include "colstash/schema.h"
#include "colstash/store.h"
#include "colstash/version.h"
// IWYU pragma: end_exports
