/* Datasets: a name and numbered partitions, read as one. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "colstash/arrow_abi.h"
#include "colstash/c/scan.h"
#include "colstash/c/status.h"
#include "colstash/c/store.h"
#include "colstash/export.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Any number of threads may use a dataset at once. A read computes the partitions that it needs
 * and that are missing, or fails with COLSTASH_LOST: an answer is never short. */
typedef struct colstash_dataset colstash_dataset;

/** For every way of making a dataset. */
typedef struct colstash_dataset_options {
  size_t struct_size;
  /** Take the name from a dataset that has it, instead of failing with COLSTASH_ALREADY_EXISTS. */
  bool replace;
  /** When persisting, a partition ends at about this many encoded bytes. */
  uint64_t partition_bytes;
  /** When persisting. */
  const colstash_control* control;
} colstash_dataset_options;

/** Reads a stream now, cuts it into bounded partitions and publishes them together. If it fails, or
 * does not fit at COLSTASH_MEMORY_ONLY (COLSTASH_OVER_BUDGET), nothing is published. */
COLSTASH_API colstash_status colstash_store_persist(colstash_store* store, const char* name,
                                                    struct ArrowArrayStream* rows,
                                                    colstash_level level,
                                                    const colstash_dataset_options* options,
                                                    colstash_dataset** dataset);

/** The same for hosts that push, for one thread at a time. Freeing it before it is committed
 * publishes nothing. */
typedef struct colstash_dataset_writer colstash_dataset_writer;

COLSTASH_API colstash_status colstash_store_dataset_writer(colstash_store* store, const char* name,
                                                           const struct ArrowSchema* schema,
                                                           colstash_level level,
                                                           const colstash_dataset_options* options,
                                                           colstash_dataset_writer** writer);
COLSTASH_API colstash_status colstash_dataset_writer_append(colstash_dataset_writer* writer,
                                                            const struct ArrowArray* batch);
COLSTASH_API colstash_status colstash_dataset_writer_commit(colstash_dataset_writer* writer,
                                                            colstash_dataset** dataset);
COLSTASH_API void colstash_dataset_writer_free(colstash_dataset_writer* writer);

/** How a dataset computes its partitions. */
typedef struct colstash_recipe {
  size_t struct_size;
  size_t partitions;
  colstash_compute compute;
  void* context;
  /** Called once, when `compute` will never run again; not if making the dataset fails. */
  void (*free_context)(void* context);
  /** The default is one that holds every partition, so that all are computed before a scan. */
  const struct ArrowSchema* schema;
} colstash_recipe;

/** A dataset whose partitions are computed lazily, in parallel, once, and again if lost. */
COLSTASH_API colstash_status colstash_store_dataset(colstash_store* store, const char* name,
                                                    const colstash_recipe* recipe,
                                                    colstash_level level,
                                                    const colstash_dataset_options* options,
                                                    colstash_dataset** dataset);
/** What colstash_dataset_save() wrote. Only the manifest is read now. A NULL `name` means the
 * directory's own. */
COLSTASH_API colstash_status colstash_store_load(colstash_store* store, const char* name,
                                                 const char* directory, colstash_level level,
                                                 const colstash_dataset_options* options,
                                                 colstash_dataset** dataset);
/** `*dataset` is NULL if there is none of that name. */
COLSTASH_API colstash_status colstash_store_find(const colstash_store* store, const char* name,
                                                 colstash_dataset** dataset);

/** Borrows `dataset`, and may call the store. Any status but COLSTASH_OK ends the listing. */
typedef colstash_status (*colstash_dataset_visitor)(void* context, const colstash_dataset* dataset);

/** Every dataset, by name. */
COLSTASH_API colstash_status colstash_store_list_datasets(const colstash_store* store,
                                                          colstash_dataset_visitor visit,
                                                          void* context);

typedef struct colstash_dataset_summary {
  size_t struct_size;
  const char* name; /**< Lasts as long as the handle. */
  colstash_level level;
  size_t partitions;
  uint64_t bytes; /**< What it occupies now, in memory and on disk, each block once. */
} colstash_dataset_summary;

COLSTASH_API colstash_status colstash_dataset_summarize(const colstash_dataset* dataset,
                                                        colstash_dataset_summary* summary);
COLSTASH_API colstash_status colstash_dataset_get_stats(const colstash_dataset* dataset,
                                                        colstash_stats* stats);
/** Where each partition is now. */
COLSTASH_API colstash_status colstash_dataset_list_blocks(const colstash_dataset* dataset,
                                                          colstash_block_visitor visit,
                                                          void* context);

/** Computes a partition if that is the only way to know. */
COLSTASH_API colstash_status colstash_dataset_schema(const colstash_dataset* dataset,
                                                     const colstash_control* control,
                                                     struct ArrowSchema* schema);
COLSTASH_API colstash_status colstash_dataset_block(const colstash_dataset* dataset,
                                                    size_t partition,
                                                    const colstash_control* control,
                                                    colstash_block** block);
/** The partitions in order. A long scan decodes a few chunks ahead, on the store's threads. */
COLSTASH_API colstash_status colstash_dataset_scan(const colstash_dataset* dataset,
                                                   const colstash_scan_options* options,
                                                   const colstash_control* control,
                                                   colstash_scan** scan);
/** The rows that have these numbers, from 0, in this order, with any repeats. It decodes only
 * those. A row that is out of range, a filter, a limit or COLSTASH_SCAN_DICTIONARIES is
 * COLSTASH_INVALID_ARGUMENT. */
COLSTASH_API colstash_status colstash_dataset_take(const colstash_dataset* dataset,
                                                   const uint64_t* rows, size_t row_count,
                                                   const colstash_scan_options* options,
                                                   const colstash_control* control,
                                                   colstash_scan** scan);
/** These two work on several partitions at once, and otherwise as those of a block. */
COLSTASH_API colstash_status colstash_dataset_count(const colstash_dataset* dataset,
                                                    const colstash_filter* filter,
                                                    const colstash_control* control,
                                                    uint64_t* rows);
COLSTASH_API colstash_status colstash_dataset_aggregate(
    const colstash_dataset* dataset, colstash_aggregate aggregate, const char* column,
    const colstash_filter* filter, const colstash_control* control, colstash_value* result);
/** The mean of a column's numbers, nulls left out, as a double; or a null, if it has none. */
COLSTASH_API colstash_status colstash_dataset_mean(const colstash_dataset* dataset,
                                                   const char* column,
                                                   const colstash_filter* filter,
                                                   const colstash_control* control,
                                                   colstash_value* result);

/** Reads a stream now, and adds its rows as new partitions, all or none. Every handle then sees
 * them, and scans that are open do not. The types widen to hold the old rows and the new, or it
 * fails with COLSTASH_TYPE_MISMATCH. A job's stage, or a dataset that is made by puts, is
 * COLSTASH_INVALID_ARGUMENT. */
COLSTASH_API colstash_status colstash_dataset_append(const colstash_dataset* dataset,
                                                     struct ArrowArrayStream* rows,
                                                     const colstash_control* control);
/** The same for hosts that push. Committing the writer adds the rows, and gives another handle. */
COLSTASH_API colstash_status colstash_dataset_appender(const colstash_dataset* dataset,
                                                       const struct ArrowSchema* schema,
                                                       const colstash_control* control,
                                                       colstash_dataset_writer** writer);

/** Writes a directory of block files and a manifest, and returns once they are durable. Whatever
 * happens, an earlier save there or this one is left whole. Blocks that the earlier one has are not
 * written again. */
COLSTASH_API colstash_status colstash_dataset_save(const colstash_dataset* dataset,
                                                   const char* directory,
                                                   const colstash_control* control);
/** Frees the name at once, and each block with its last pin. */
COLSTASH_API colstash_status colstash_dataset_unpersist(const colstash_dataset* dataset);
/** Frees the handle. The dataset stays in its store. */
COLSTASH_API void colstash_dataset_free(colstash_dataset* dataset);

#ifdef __cplusplus
}
#endif
