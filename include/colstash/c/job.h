/* Jobs that resume after a failure, from the stages that they had finished. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "colstash/arrow_abi.h"
#include "colstash/c/dataset.h"
#include "colstash/c/status.h"
#include "colstash/c/store.h"
#include "colstash/export.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Keeps a checkpoint of each stage in a directory of its own, which it holds locked. Any number of
 * threads may use it at once. Ending it in any way but colstash_job_succeed() keeps them. */
typedef struct colstash_job colstash_job;

/** Starts or resumes the job `id`, in a subdirectory of `directory`. Fails with
 * COLSTASH_ALREADY_EXISTS if that job is running, in this process or another. */
COLSTASH_API colstash_status colstash_store_job(colstash_store* store, const char* directory,
                                                const char* id, colstash_job** job);

/** Something that a stage reads. Set one member, and leave the other NULL. */
typedef struct colstash_stage_input {
  const colstash_dataset* dataset; /**< It counts by its rows. */
  /** A file counts by its size and modification time, and a directory by its files. */
  const char* path;
} colstash_stage_input;

typedef struct colstash_stage_options {
  size_t struct_size;
  /** Stands for the stage's code: a checkpoint that was saved under another version is stale. */
  const char* version;
  /** The type of the rows. A checkpoint that was saved with another is stale. */
  const struct ArrowSchema* schema;
  /** For a stage that has no partitions of its own: one ends at about this many encoded bytes. */
  uint64_t partition_bytes;
  const colstash_control* control;
  /** A checkpoint that was made from other inputs, or from other contents of these, is stale. NULL
   * means every stage of the job that has returned; any other with a count of 0 means nothing. */
  const colstash_stage_input* inputs;
  size_t input_count;
} colstash_stage_options;

/** Loads the stage if it has a finished checkpoint that is neither stale nor damaged. Otherwise it
 * runs `compute` once, on this thread and with 0 for the partition, and returns as soon as the rows
 * are cached; they are saved in the background. `compute` is never called after that.
 *
 * The dataset is named "<job id>/<stage name>". It takes that name from an earlier result of the
 * stage; if any other dataset has it, "#2" and so on is added. */
COLSTASH_API colstash_status colstash_job_stage(colstash_job* job, const char* name,
                                                colstash_compute compute, void* context,
                                                colstash_level level,
                                                const colstash_stage_options* options,
                                                colstash_dataset** dataset);
/** The same for a stage whose partitions are computed on several threads. Each is saved as it is
 * finished, and only those that have no checkpoint are computed. */
COLSTASH_API colstash_status colstash_job_stage_partitions(
    colstash_job* job, const char* name, size_t partitions, colstash_compute compute, void* context,
    colstash_level level, const colstash_stage_options* options, colstash_dataset** dataset);

/** The same for a stage that has a partition for each of the texts `items`, whose position
 * `compute` gets. Its checkpoints go by item, so only new ones are computed, wherever they stand.
 * One that names a file or directory counts by the sizes and times of those files too. With no
 * `inputs`, it depends on those stages that are read before it returns. */
COLSTASH_API colstash_status colstash_job_stage_items(colstash_job* job, const char* name,
                                                      const char* const* items, size_t item_count,
                                                      colstash_compute compute, void* context,
                                                      colstash_level level,
                                                      const colstash_stage_options* options,
                                                      colstash_dataset** dataset);

/** As a colstash_compute, from the block of another dataset's partition. That is only lent. */
typedef colstash_status (*colstash_compute_from)(void* context, size_t partition,
                                                 const colstash_block* block,
                                                 colstash_output* output);

/** The same for a stage whose items are the partitions of `over`. Each counts by its block, and by
 * the dataset's schema. Read it through the `block` given, or all of `over` counts for each. */
COLSTASH_API colstash_status colstash_job_stage_blocks(colstash_job* job, const char* name,
                                                       const colstash_dataset* over,
                                                       colstash_compute_from compute, void* context,
                                                       colstash_level level,
                                                       const colstash_stage_options* options,
                                                       colstash_dataset** dataset);

/** Says why the stage's function was called, such as "stage 'days' has changed", in a text that
 * lasts as long as the handle; or gives NULL, if the stage was loaded. Fails with
 * COLSTASH_NOT_FOUND if this job has not been asked for the stage. */
COLSTASH_API colstash_status colstash_job_why_computed(colstash_job* job, const char* name,
                                                       const char** reason);

/** Returns once all that was staged is durable. Fails if something could not be saved. */
COLSTASH_API colstash_status colstash_job_wait(colstash_job* job, const colstash_control* control);
/** Ends the job and removes its checkpoints; its datasets stay readable, and keep the files that
 * they need until they go. If a save failed and colstash_job_wait() has not said so, it fails
 * instead, and keeps them. */
COLSTASH_API colstash_status colstash_job_succeed(colstash_job* job,
                                                  const colstash_control* control);
/** Ends the job, once what was staged is saved, and keeps its checkpoints for the next run. Fails
 * if a save failed and colstash_job_wait() has not said so. Does nothing if the job has ended. */
COLSTASH_API colstash_status colstash_job_close(colstash_job* job, const colstash_control* control);
/** Closes the job, with any failure going to the store's `on_warning`, and frees the handle. */
COLSTASH_API void colstash_job_free(colstash_job* job);

typedef struct colstash_job_summary {
  size_t struct_size;
  const char* id;        /**< Lasts as long as the handle. */
  const char* directory; /**< The absolute path of its checkpoints. Lasts as long. */
} colstash_job_summary;

COLSTASH_API colstash_status colstash_job_summarize(const colstash_job* job,
                                                    colstash_job_summary* summary);

#ifdef __cplusplus
}
#endif
