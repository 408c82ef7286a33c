/* Where colstash gets its memory, and whom it asks first. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "colstash/c/status.h"
#include "colstash/export.h"

#ifdef __cplusplus
extern "C" {
#endif

/** An allocator and the host's accounting, for any number of stores, writers and blocks. */
typedef struct colstash_memory colstash_memory;

/** The callbacks may be called from any thread, and never under a lock of colstash's. */
typedef struct colstash_memory_options {
  size_t struct_size;
  /** "pages", "mimalloc" or "jemalloc". */
  const char* allocator;
  /** The most that `reserve` could grant in total, which sizes chunks. Required with `reserve`. */
  uint64_t limit;
  void* context;
  /** Grants all of `bytes` or none, and never waits. NULL grants everything. */
  bool (*reserve)(void* context, uint64_t bytes);
  /** Required with `reserve`. */
  void (*release)(void* context, uint64_t bytes);
  /** Hears of working memory taken (`bytes` > 0) or returned although it was refused. */
  void (*overdraw)(void* context, int64_t bytes);
  /** Called once, when the handle and all that uses it are gone; not if creating it fails. */
  void (*free_context)(void* context);
} colstash_memory_options;

COLSTASH_API colstash_status colstash_memory_create(const colstash_memory_options* options,
                                                    colstash_memory** memory);
COLSTASH_API void colstash_memory_free(colstash_memory* memory);

#ifdef __cplusplus
}
#endif
