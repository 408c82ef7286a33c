/* Saved datasets, for hosts that reach files through a file system of their own. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "colstash/arrow_abi.h"
#include "colstash/c/block.h"
#include "colstash/c/status.h"
#include "colstash/export.h"

#ifdef __cplusplus
extern "C" {
#endif

/** The manifest's name in a saved dataset's directory. */
#define COLSTASH_MANIFEST_NAME "manifest"

/** One partition's file. */
typedef struct colstash_saved_block {
  char file[256]; /**< A name in the dataset's directory, never a path. */
  uint64_t rows;
  uint64_t bytes;
  uint64_t checksum;
} colstash_saved_block;

/** Streams a partition's block to `sink`, and describes what it wrote. Write it under a temporary
 * name, rename it to `saved->file`, and write the manifest last. */
COLSTASH_API colstash_status colstash_saved_block_write(const colstash_block* block,
                                                        size_t partition, colstash_sink sink,
                                                        void* context, colstash_saved_block* saved);
/** Fails with COLSTASH_CORRUPT unless `block`, from colstash_block_read(), is what `saved` says. */
COLSTASH_API colstash_status colstash_saved_block_check(const colstash_block* block,
                                                        const colstash_saved_block* saved);

/** `schema` is the one that the blocks were written with, and `blocks` are by partition. */
COLSTASH_API colstash_status colstash_manifest_write(const struct ArrowSchema* schema,
                                                     const colstash_saved_block* blocks,
                                                     size_t block_count, colstash_sink sink,
                                                     void* context);

/** Any status but COLSTASH_OK ends the listing. */
typedef colstash_status (*colstash_saved_block_visitor)(void* context, size_t partition,
                                                        const colstash_saved_block* saved);

/** Checks the whole of a manifest, and then visits its blocks in order. */
COLSTASH_API colstash_status colstash_manifest_read(const void* bytes, size_t size,
                                                    colstash_saved_block_visitor visit,
                                                    void* context, struct ArrowSchema* schema);

#ifdef __cplusplus
}
#endif
