/* Reading and writing blocks, and moving them as bytes. None of this needs a store. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "colstash/arrow_abi.h"
#include "colstash/c/memory.h"
#include "colstash/c/scan.h"
#include "colstash/c/status.h"
#include "colstash/export.h"

#ifdef __cplusplus
extern "C" {
#endif

/** A pin on a block, or on a range of its chunks. Any number of threads may use it at once. */
typedef struct colstash_block colstash_block;

/** From metadata. */
typedef struct colstash_block_summary {
  size_t struct_size;
  uint64_t rows;
  uint64_t bytes; /**< All that the whole block occupies, even for a slice of it. */
  size_t chunk_count;
  bool homogeneous; /**< Whether every record has the same type. */
} colstash_block_summary;

COLSTASH_API colstash_status colstash_block_summarize(const colstash_block* block,
                                                      colstash_block_summary* summary);
/** That of a scan of every column. Records that are not structs are one column, named "value". */
COLSTASH_API colstash_status colstash_block_schema(const colstash_block* block,
                                                   struct ArrowSchema* schema);
/** The chunks from `begin` up to `end`, under the same pin. */
COLSTASH_API colstash_status colstash_block_slice(const colstash_block* block, size_t begin,
                                                  size_t end, colstash_block** slice);
COLSTASH_API colstash_status colstash_block_scan(const colstash_block* block,
                                                 const colstash_scan_options* options,
                                                 colstash_scan** scan);
/** With no filter, reads only metadata. */
COLSTASH_API colstash_status colstash_block_count(const colstash_block* block,
                                                  const colstash_filter* filter, uint64_t* rows);
/** Give `result` to colstash_value_clear() afterwards. */
COLSTASH_API colstash_status colstash_block_aggregate(const colstash_block* block,
                                                      colstash_aggregate aggregate,
                                                      const char* column,
                                                      const colstash_filter* filter,
                                                      colstash_value* result);
/** Checks and decodes everything. */
COLSTASH_API colstash_status colstash_block_verify(const colstash_block* block);
COLSTASH_API void colstash_block_free(colstash_block* block);

/** One column of one chunk, for hosts that prune chunks themselves. */
typedef struct colstash_bounds {
  colstash_value low; /**< Null if there is no bound. A string bound need not be a value. */
  colstash_value high;
  uint64_t rows;
  uint64_t nulls;
  uint64_t bytes; /**< As stored. */
} colstash_bounds;

/** Describes the block's columns, of which there must be `column_count`. Give each `low` and `high`
 * to colstash_value_clear() afterwards. */
COLSTASH_API colstash_status colstash_block_chunk_bounds(const colstash_block* block, size_t chunk,
                                                         colstash_bounds* columns,
                                                         size_t column_count);

/** Takes all of the bytes, or fails. */
typedef colstash_status (*colstash_sink)(void* context, const void* bytes, size_t size);
/** Fills the start of `buffer` and says how much it filled, which is 0 only at the end. */
typedef colstash_status (*colstash_source)(void* context, void* buffer, size_t size,
                                           size_t* filled);

/** Streams the block, or the slice, as a block of its own. */
COLSTASH_API colstash_status colstash_block_write(const colstash_block* block, colstash_sink sink,
                                                  void* context);
/** Adopts what colstash_block_write() produced, validated but not encoded again. Reads nothing past
 * its end. `memory` is charged for the block, and may be NULL. */
COLSTASH_API colstash_status colstash_block_read(colstash_source source, void* context,
                                                 const colstash_memory* memory,
                                                 colstash_block** block);

/** A block's file, which the host reads for colstash. The callbacks run on whichever thread is
 * using the block, and so at the same time if several are. */
typedef struct colstash_file {
  size_t struct_size;
  const char* name; /**< For messages. It is copied. */
  uint64_t size;
  void* context;
  /** Fills all of `buffer`, or fails. */
  colstash_status (*read)(void* context, uint64_t offset, void* buffer, size_t size);
  /** Hears of each range of a chunk before it is read, and should not wait for it. It may hear of
   * one twice, or of one that a reader stops short of. May be NULL. */
  colstash_status (*will_read)(void* context, uint64_t offset, uint64_t size);
  /** Called once, when the block and all that uses it are gone; not if opening it fails. May be
   * NULL. */
  void (*close)(void* context);
  /** Not 0 if the host wrote these bytes itself, and nobody else can, as with its own cache.
   * Checksums are still compared, but the structure is not validated. */
  uint64_t trusted;
} colstash_file;

/** Opens what colstash_block_write() produced, reading only its header and footer. A pass then
 * reads and checks the columns and chunks that it needs. `memory` is charged for the footer and for
 * what a pass is decoding, and may be NULL. */
COLSTASH_API colstash_status colstash_block_open(const colstash_file* file,
                                                 const colstash_memory* memory,
                                                 colstash_block** block);

/** Turns Arrow batches into one block, for one thread at a time. Freeing it unfinished publishes
 * nothing and frees everything. */
typedef struct colstash_writer colstash_writer;

typedef struct colstash_writer_options {
  size_t struct_size;
  /** Charged for staging and for the block. */
  const colstash_memory* memory;
  /** A chunk ends at whichever it reaches first: 65,536 rows, or a size that suits the budget. */
  size_t chunk_rows;
  size_t chunk_bytes;
} colstash_writer_options;

/** A writer of a block that belongs to no store. See also colstash_store_writer(). */
COLSTASH_API colstash_status colstash_writer_create(const struct ArrowSchema* schema,
                                                    const colstash_writer_options* options,
                                                    colstash_writer** writer);
/** Copies the rows of a batch of the writer's schema. `*taken` is less than its length only if the
 * budget refused, or the call failed. A writer that failed after taking some never finishes. */
COLSTASH_API colstash_status colstash_writer_append(colstash_writer* writer,
                                                    const struct ArrowArray* batch,
                                                    uint64_t* taken);
/** Ends a writer from colstash_writer_create(). `*block` is NULL if the budget refused. */
COLSTASH_API colstash_status colstash_writer_finish(colstash_writer* writer,
                                                    colstash_block** block);
/** Ends a writer that has made no block, and gives every row that it took, once and in order. */
COLSTASH_API colstash_status colstash_writer_take_back(colstash_writer* writer,
                                                       struct ArrowArrayStream* rows);
COLSTASH_API void colstash_writer_free(colstash_writer* writer);

#ifdef __cplusplus
}
#endif
