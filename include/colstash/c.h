/* The C API, for engines in other languages. Data crosses it as Arrow.
 *
 * - A function that can fail returns a colstash_status; colstash_last_error() has the message.
 * - A pointer may be NULL only where that is said, and in the functions that free.
 * - A struct that begins with `struct_size` can grow. Zero it and set `struct_size` to its sizeof.
 *   A member of options that is 0 has its default, and so do all if the options are NULL.
 * - Handles are independent: each stays safe to use, and must be freed, whatever else is freed.
 * - Arrow schemas and arrays that are passed in stay the caller's. A stream that is passed in is
 *   taken over, even if the call fails. What is passed out is the caller's to release. */
#pragma once

#include "colstash/c/block.h"
#include "colstash/c/dataset.h"
#include "colstash/c/job.h"
#include "colstash/c/memory.h"
#include "colstash/c/saved.h"
#include "colstash/c/scan.h"
#include "colstash/c/status.h"
#include "colstash/c/store.h"
#include "colstash/version.h"
