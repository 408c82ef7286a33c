/* The store: blocks within one budget of memory, and a disk behind it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "colstash/arrow_abi.h"
#include "colstash/c/block.h"
#include "colstash/c/memory.h"
#include "colstash/c/status.h"
#include "colstash/export.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Any number of threads may use a store at once. */
typedef struct colstash_store colstash_store;

typedef struct colstash_store_options {
  size_t struct_size;
  /** Bytes for blocks, staging, scratch, metadata and execution memory together. The default is the
   * limit of `memory`, or else a share of what the machine or its cgroup allows. */
  uint64_t memory_limit;
  /** Processes may share it. The default is a temporary directory, made on first need. */
  const char* spill_dir;
  /** Bytes of spill files. The default is no limit. */
  uint64_t disk_limit;
  /** The most that one call on a dataset uses. 1 means the caller's thread only. */
  size_t threads;
  /** The share of the limit, up to 1, below which execution memory does not evict blocks. The
   * default is a half; a negative number protects nothing. */
  double protected_share;
  /** Every byte is also reserved from it. When it refuses, the store evicts and asks again. */
  const colstash_memory* memory;
  /** Hears of trouble that is no error, on any thread. The default prints to standard error. */
  void (*on_warning)(void* context, const char* message);
  void* warning_context;
} colstash_store_options;

COLSTASH_API colstash_status colstash_store_create(const colstash_store_options* options,
                                                   colstash_store** store);
/** Stops computations, and removes every dataset and spill file. Other threads may be using the
 * store. Pinned blocks stay valid; calls on it, its datasets and its writers then fail with
 * COLSTASH_CLOSED. */
COLSTASH_API colstash_status colstash_store_close(colstash_store* store);
/** Closes the store, and frees the handle. */
COLSTASH_API void colstash_store_free(colstash_store* store);

/* Blocks. */

typedef int32_t colstash_level;
enum {
  COLSTASH_MEMORY_ONLY = 0,     /**< Dropped when its memory is needed. */
  COLSTASH_MEMORY_AND_DISK = 1, /**< Spilled when its memory is needed. */
  COLSTASH_DISK_ONLY = 2        /**< Streamed to disk as it is written. */
};

typedef struct colstash_block_id {
  const char* dataset;
  size_t partition;
} colstash_block_id;

typedef int32_t colstash_put_status;
enum {
  COLSTASH_STORED = 0,
  COLSTASH_ALREADY_STORED = 1, /**< An earlier put's block is there, and was kept. */
  COLSTASH_DID_NOT_FIT = 2     /**< Only at COLSTASH_MEMORY_ONLY. */
};

typedef struct colstash_progress {
  uint64_t rows;
  uint64_t bytes;
  size_t partitions_done;
  size_t partitions; /**< In all, or 0 if that is not known. */
} colstash_progress;

/** Given to a call that may take long, or NULL. A writer or a scan keeps a copy. */
typedef struct colstash_control {
  size_t struct_size;
  /** Runs on the calling thread: for each chunk written, for each partition, and twenty times a
   * second while waiting. Any status but COLSTASH_OK, such as COLSTASH_CANCELLED, stops the call.
   */
  colstash_status (*on_progress)(void* context, const colstash_progress* progress);
  void* context;
} colstash_control;

/** Stores the rows of a stream. If they did not fit, `returned` becomes a stream of every one of
 * them, once and in order; otherwise it is marked released. It may be NULL, to discard them. */
COLSTASH_API colstash_status colstash_store_put(colstash_store* store, colstash_block_id id,
                                                struct ArrowArrayStream* rows, colstash_level level,
                                                const colstash_control* control,
                                                colstash_put_status* outcome,
                                                struct ArrowArrayStream* returned);
/** For hosts that push batches. */
COLSTASH_API colstash_status colstash_store_writer(colstash_store* store, colstash_block_id id,
                                                   const struct ArrowSchema* schema,
                                                   colstash_level level,
                                                   const colstash_control* control,
                                                   colstash_writer** writer);
/** Tells a writer from colstash_store_writer() how many rows there will be in all. It is only a
 * hint: with it, a block that cannot fit is refused before others are dropped for it. */
COLSTASH_API colstash_status colstash_writer_expect_rows(colstash_writer* writer, uint64_t rows);
/** Ends a writer from colstash_store_writer(), and publishes its block if it can. After
 * COLSTASH_DID_NOT_FIT, colstash_writer_take_back() has the rows. */
COLSTASH_API colstash_status colstash_writer_commit(colstash_writer* writer,
                                                    colstash_put_status* outcome);
/** Stores what colstash_block_write() produced, validated but not encoded again. */
COLSTASH_API colstash_status colstash_store_adopt(colstash_store* store, colstash_block_id id,
                                                  colstash_source source, void* context,
                                                  colstash_level level,
                                                  const colstash_control* control,
                                                  colstash_put_status* outcome);

/** `*block` is NULL if it is not there. Never computes. */
COLSTASH_API colstash_status colstash_store_get(colstash_store* store, colstash_block_id id,
                                                colstash_block** block);
/** Does not count as a read. */
COLSTASH_API colstash_status colstash_store_contains(const colstash_store* store,
                                                     colstash_block_id id, bool* contained);
/** Hides the block at once, and frees it with its last pin. `removed` may be NULL. */
COLSTASH_API colstash_status colstash_store_remove(colstash_store* store, colstash_block_id id,
                                                   bool* removed);

/** Where a compute function puts its rows. It lasts until the function returns. */
typedef struct colstash_output colstash_output;

/** Calls colstash_output_write(), or colstash_output_open() and then colstash_output_append(). It
 * may run on several threads at once, and again for a partition that was lost; it must then give
 * the same rows. It may read other datasets. */
typedef colstash_status (*colstash_compute)(void* context, size_t partition,
                                            colstash_output* output);

COLSTASH_API colstash_status colstash_output_write(colstash_output* output,
                                                   struct ArrowArrayStream* rows);
COLSTASH_API colstash_status colstash_output_open(colstash_output* output,
                                                  const struct ArrowSchema* schema);
COLSTASH_API colstash_status colstash_output_append(colstash_output* output,
                                                    const struct ArrowArray* batch);
/** In place of those, for a partition or stage that has no rows, and so no schema of its own. */
COLSTASH_API colstash_status colstash_output_write_nothing(colstash_output* output);

/** The block, from `compute` if it is missing. However many threads ask, one computes. */
COLSTASH_API colstash_status colstash_store_get_or_compute(
    colstash_store* store, colstash_block_id id, colstash_compute compute, void* context,
    colstash_level level, const colstash_control* control, colstash_block** block);

/* Listings, events and figures. */

typedef int32_t colstash_location;
enum { COLSTASH_ABSENT = 0, COLSTASH_IN_MEMORY = 1, COLSTASH_ON_DISK = 2 };

/** Lasts until the callback that is given it returns. */
typedef struct colstash_block_info {
  colstash_block_id id;
  colstash_level level;
  colstash_location location;
  uint64_t rows;
  uint64_t bytes; /**< What it occupies at `location`. */
  uint64_t pins;
} colstash_block_info;

/** May call the store. Any status but COLSTASH_OK ends the listing. */
typedef colstash_status (*colstash_block_visitor)(void* context, const colstash_block_info* block);

/** Every block that is in memory or on disk, by dataset and partition. */
COLSTASH_API colstash_status colstash_store_list_blocks(const colstash_store* store,
                                                        colstash_block_visitor visit,
                                                        void* context);

typedef int32_t colstash_event;
enum {
  COLSTASH_EVENT_STORED = 0,
  COLSTASH_EVENT_SPILLED = 1,
  COLSTASH_EVENT_PROMOTED = 2, /**< Came back to memory. */
  COLSTASH_EVENT_DROPPED = 3,  /**< Evicted with no copy on disk, or found damaged. */
  COLSTASH_EVENT_REMOVED = 4
};

/** Hears events one at a time and in order, on a thread that is using the store. It may call it. */
typedef void (*colstash_listener)(void* context, colstash_event event,
                                  const colstash_block_info* block);

/** `number`, which may be NULL, is for removing it. */
COLSTASH_API colstash_status colstash_store_add_listener(colstash_store* store,
                                                         colstash_listener listener, void* context,
                                                         uint64_t* number);
/** Once this returns, the listener is not running on another thread and is not called again. */
COLSTASH_API colstash_status colstash_store_remove_listener(colstash_store* store, uint64_t number);

/** Sizes are in bytes; stats.h explains each figure. The last four are 0 for a dataset. */
typedef struct colstash_stats {
  size_t struct_size;
  uint64_t memory_used;
  uint64_t memory_peak;
  uint64_t disk_used;
  uint64_t disk_peak;
  uint64_t blocks;
  uint64_t pins;
  uint64_t hits;
  uint64_t disk_hits;
  uint64_t misses;
  uint64_t evictions;
  uint64_t spills;
  uint64_t drops;
  uint64_t promotions;
  uint64_t computations;
  uint64_t memory_limit;
  uint64_t execution_memory;
  uint64_t overdraft;
  uint64_t overdraft_peak;
} colstash_stats;

COLSTASH_API colstash_status colstash_store_get_stats(const colstash_store* store,
                                                      colstash_stats* stats);

/* Sharing the budget with the host. */

/** Evicts down to the new limit. What is pinned stays until it is released. */
COLSTASH_API colstash_status colstash_store_set_memory_limit(colstash_store* store, uint64_t bytes);
/** Evicts blocks until `bytes` are freed or none is left unpinned. `freed` may be NULL. */
COLSTASH_API colstash_status colstash_store_evict(colstash_store* store, uint64_t bytes,
                                                  uint64_t* freed);

/** Memory that the host has taken from the budget for its own work, for one thread at a time. The
 * host allocates it; this only accounts for it. It starts empty, and freeing it gives all back. */
typedef struct colstash_execution_memory colstash_execution_memory;

COLSTASH_API colstash_status colstash_store_execution_memory(colstash_store* store,
                                                             colstash_execution_memory** memory);
/** Takes all of `bytes` or none, evicting blocks down to the protected share. Never waits. */
COLSTASH_API colstash_status colstash_execution_memory_grow(colstash_execution_memory* memory,
                                                            uint64_t bytes, bool* granted);
COLSTASH_API colstash_status colstash_execution_memory_shrink(colstash_execution_memory* memory,
                                                              uint64_t bytes);
COLSTASH_API void colstash_execution_memory_free(colstash_execution_memory* memory);

#ifdef __cplusplus
}
#endif
