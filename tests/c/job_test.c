/* Jobs that fail and resume. */
#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "fixtures.h"
#include "scratch.h"

enum { kLimit = 8 << 20, kNever = 99 };

typedef struct run_log {
  int computed;
  size_t fails_at;
} run_log;

static colstash_status compute_hundred(void* context, size_t partition, colstash_output* output) {
  run_log* log = context;
  if (partition == log->fails_at) {
    return colstash_fail(COLSTASH_IO, "the socket closed");
  }
  ++log->computed;
  struct ArrowArrayStream rows = row_stream(100 * (int64_t)partition, 100);
  return colstash_output_write(output, &rows);
}

static colstash_status push_batches(void* context, size_t partition, colstash_output* output) {
  ++((run_log*)context)->computed;
  CHECK(partition == 0);
  OK(colstash_output_open(output, row_schema()));
  for (int64_t first_id = 0; first_id < 50000; first_id += 10000) {
    struct ArrowArray batch = row_batch(first_id, 10000);
    OK(colstash_output_append(output, &batch));
    batch.release(&batch);
  }
  return COLSTASH_OK;
}

static colstash_status ignore_a_broken_source(void* context, size_t partition,
                                              colstash_output* output) {
  (void)context;
  (void)partition;
  struct ArrowArrayStream rows = row_stream(0, 100);
  break_at_end(&rows);
  CHECK(colstash_output_write(output, &rows) != COLSTASH_OK);
  return COLSTASH_OK;
}

/** One run of a job that has one stage, and that does not succeed. Returns its partitions. */
static size_t run_pushing_stage(const char* directory, const char* version, run_log* log) {
  colstash_store* store = small_store(kLimit);
  colstash_job* job = NULL;
  OK(colstash_store_job(store, directory, "nightly", &job));
  SIZED(colstash_stage_options, options);
  options.version = version;
  options.schema = row_schema();
  options.partition_bytes = 100000;
  colstash_dataset* dataset = NULL;
  OK(colstash_job_stage(job, "rows", push_batches, log, COLSTASH_MEMORY_AND_DISK, &options,
                        &dataset));
  check_dataset(dataset, 50000);
  SIZED(colstash_dataset_summary, summary);
  OK(colstash_dataset_summarize(dataset, &summary));
  CHECK(strcmp(summary.name, "nightly/rows") == 0);
  OK(colstash_job_wait(job, NULL));
  /* Handles are independent, so the store may go first. */
  colstash_store_free(store);
  colstash_dataset_free(dataset);
  colstash_job_free(job);
  return summary.partitions;
}

static void a_finished_stage_is_loaded_until_its_version_changes(void) {
  scratch_directory scratch = make_scratch();
  run_log log = {0, kNever};
  CHECK(run_pushing_stage(scratch.path, NULL, &log) > 1 && log.computed == 1);
  CHECK(run_pushing_stage(scratch.path, "", &log) > 1 && log.computed == 1);
  CHECK(run_pushing_stage(scratch.path, "2", &log) > 1 && log.computed == 2);
  remove_scratch(&scratch);
}

static void only_missing_partitions_are_computed_and_success_cleans_up(void) {
  scratch_directory scratch = make_scratch();
  colstash_store* store = small_store(kLimit);
  colstash_job* job = NULL;
  OK(colstash_store_job(store, scratch.path, "nightly", &job));
  colstash_job* second = NULL;
  FAILS(colstash_store_job(store, scratch.path, "nightly", &second), COLSTASH_ALREADY_EXISTS,
        "nightly");
  run_log log = {0, 3};
  colstash_dataset* dataset = NULL;
  FAILS(colstash_job_stage_partitions(job, "days", 5, compute_hundred, &log, COLSTASH_MEMORY_ONLY,
                                      NULL, &dataset),
        COLSTASH_IO, "the socket closed");
  OK(colstash_job_close(job, NULL));
  colstash_job_free(job);
  CHECK(dataset == NULL && log.computed == 3);

  log = (run_log){0, kNever};
  OK(colstash_store_job(store, scratch.path, "nightly", &job));
  OK(colstash_job_stage_partitions(job, "days", 5, compute_hundred, &log, COLSTASH_MEMORY_AND_DISK,
                                   NULL, &dataset));
  SIZED(colstash_job_summary, summary);
  OK(colstash_job_summarize(job, &summary));
  CHECK(log.computed == 2 && strcmp(summary.id, "nightly") == 0 && exists(summary.directory));
  OK(colstash_job_succeed(job, NULL));
  CHECK(!exists(summary.directory));
  colstash_job_free(job);
  check_dataset(dataset, 500);
  colstash_dataset_free(dataset);
  colstash_store_free(store);
  remove_scratch(&scratch);
}

static void a_stage_that_ignores_a_failure_is_not_kept_short(void) {
  scratch_directory scratch = make_scratch();
  colstash_store* store = small_store(kLimit);
  colstash_job* job = NULL;
  OK(colstash_store_job(store, scratch.path, "nightly", &job));
  colstash_dataset* dataset = NULL;
  FAILS(colstash_job_stage(job, "rows", NULL, NULL, COLSTASH_MEMORY_ONLY, NULL, &dataset),
        COLSTASH_INVALID_ARGUMENT, "'compute'");
  FAILS(colstash_job_stage(job, "rows", ignore_a_broken_source, NULL, COLSTASH_MEMORY_ONLY, NULL,
                           &dataset),
        COLSTASH_IO, "the source broke");
  run_log log = {0, kNever};
  OK(colstash_job_stage(job, "rows", compute_hundred, &log, COLSTASH_MEMORY_ONLY, NULL, &dataset));
  check_dataset(dataset, 100);
  CHECK(log.computed == 1);
  colstash_dataset_free(dataset);
  colstash_job_free(job);
  colstash_store_free(store);
  remove_scratch(&scratch);
}

/** A run whose first stage has `partitions`, and whose second reads `count` of its inputs. */
static void expect_reason(const char* directory, size_t partitions, int count, const char* wanted) {
  colstash_store* store = small_store(kLimit);
  colstash_job* job = NULL;
  OK(colstash_store_job(store, directory, "nightly", &job));
  run_log log = {0, kNever};
  colstash_dataset* days = NULL;
  OK(colstash_job_stage_partitions(job, "days", partitions, compute_hundred, &log,
                                   COLSTASH_MEMORY_ONLY, NULL, &days));
  const colstash_stage_input inputs[] = {{days, NULL}, {NULL, directory}, {NULL, NULL}};
  SIZED(colstash_stage_options, options);
  options.inputs = inputs;
  options.input_count = 3;
  colstash_dataset* total = NULL;
  FAILS(colstash_job_stage(job, "total", compute_hundred, &log, COLSTASH_MEMORY_ONLY, &options,
                           &total),
        COLSTASH_INVALID_ARGUMENT, "input 2");
  const char* reason = NULL;
  FAILS(colstash_job_why_computed(job, "total", &reason), COLSTASH_NOT_FOUND, "'total'");

  options.inputs = count < 0 ? NULL : inputs;
  options.input_count = count < 0 ? 0 : (size_t)count;
  OK(colstash_job_stage(job, "total", compute_hundred, &log, COLSTASH_MEMORY_ONLY, &options,
                        &total));
  OK(colstash_job_why_computed(job, "total", &reason));
  CHECK(wanted == NULL ? reason == NULL : reason != NULL && strstr(reason, wanted) != NULL);
  colstash_dataset_free(total);
  colstash_dataset_free(days);
  colstash_job_free(job);
  colstash_store_free(store);
}

static void a_stage_follows_its_inputs_and_says_why_it_was_computed(void) {
  scratch_directory scratch = make_scratch();
  expect_reason(scratch.path, 1, -1, "no checkpoint");
  expect_reason(scratch.path, 1, -1, NULL);
  expect_reason(scratch.path, 2, -1, "stage 'days' has changed");
  expect_reason(scratch.path, 2, 2, "is new");
  expect_reason(scratch.path, 2, 2, NULL);
  expect_reason(scratch.path, 3, 2, "dataset 'nightly/days' has changed");
  expect_reason(scratch.path, 3, 0, "is no longer used");
  expect_reason(scratch.path, 4, 0, NULL);
  remove_scratch(&scratch);
}

/** An item is the id of its first row, or "none". */
typedef struct mapped_run {
  const char* const* items;
  int computed;
} mapped_run;

static colstash_status compute_item(void* context, size_t position, colstash_output* output) {
  mapped_run* run = context;
  ++run->computed;
  if (strcmp(run->items[position], "none") == 0) {
    return colstash_output_write_nothing(output);
  }
  struct ArrowArrayStream rows = row_stream(strtol(run->items[position], NULL, 10), 100);
  return colstash_output_write(output, &rows);
}

static colstash_status copy_block(void* context, size_t partition, const colstash_block* block,
                                  colstash_output* output) {
  (void)partition;
  ++((mapped_run*)context)->computed;
  uint64_t count = 0;
  OK(colstash_block_count(block, NULL, &count));
  if (count == 0) {
    return colstash_output_write_nothing(output);
  }
  colstash_scan* scan = NULL;
  OK(colstash_block_scan(block, NULL, &scan));
  struct ArrowArrayStream rows;
  OK(colstash_scan_stream(scan, &rows));
  colstash_scan_free(scan);
  return colstash_output_write(output, &rows);
}

/** One run of two mapped stages, which does not succeed. Returns the partitions that it computed.
 */
static int run_mapped_stages(const char* directory, const char* const* items, size_t count,
                             int64_t rows) {
  colstash_store* store = small_store(kLimit);
  colstash_job* job = NULL;
  OK(colstash_store_job(store, directory, "daily", &job));
  mapped_run run = {items, 0};
  colstash_dataset* days = NULL;
  OK(colstash_job_stage_items(job, "days", items, count, compute_item, &run, COLSTASH_MEMORY_ONLY,
                              NULL, &days));
  colstash_dataset* copies = NULL;
  FAILS(colstash_job_stage_blocks(job, "copies", NULL, copy_block, &run, COLSTASH_MEMORY_ONLY, NULL,
                                  &copies),
        COLSTASH_INVALID_ARGUMENT, "'over'");
  OK(colstash_job_stage_blocks(job, "copies", days, copy_block, &run, COLSTASH_MEMORY_ONLY, NULL,
                               &copies));
  check_dataset(copies, rows);
  colstash_dataset_free(copies);
  colstash_dataset_free(days);
  colstash_job_free(job);
  colstash_store_free(store);
  return run.computed;
}

static void mapped_stages_compute_only_their_new_items(void) {
  scratch_directory scratch = make_scratch();
  const char* const items[] = {"0", "none", "100", "200"};
  CHECK(run_mapped_stages(scratch.path, items, 3, 200) == 6);
  CHECK(run_mapped_stages(scratch.path, items, 4, 300) == 2);
  CHECK(run_mapped_stages(scratch.path, items, 1, 100) == 0);
  remove_scratch(&scratch);
}

void test_jobs(void) {
  mapped_stages_compute_only_their_new_items();
  a_stage_follows_its_inputs_and_says_why_it_was_computed();
  a_finished_stage_is_loaded_until_its_version_changes();
  only_missing_partitions_are_computed_and_success_cleans_up();
  a_stage_that_ignores_a_failure_is_not_kept_short();
}
