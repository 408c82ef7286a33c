/* Datasets, cached and saved. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "fixtures.h"
#include "scratch.h"

enum { kLimit = 8 << 20 };

static colstash_status count_partitions(void* context, const colstash_dataset* dataset) {
  SIZED(colstash_dataset_summary, summary);
  OK(colstash_dataset_summarize(dataset, &summary));
  CHECK(strcmp(summary.name, "rows") == 0 && summary.bytes > 0);
  *(size_t*)context += summary.partitions;
  return COLSTASH_OK;
}

static void a_stream_is_cut_into_partitions_and_replaced_on_request(void) {
  colstash_store* store = small_store(kLimit);
  SIZED(colstash_dataset_options, options);
  options.partition_bytes = 100000;
  struct ArrowArrayStream rows = row_stream(0, 200000);
  colstash_dataset* dataset = NULL;
  OK(colstash_store_persist(store, "rows", &rows, COLSTASH_MEMORY_ONLY, &options, &dataset));
  check_dataset(dataset, 200000);
  colstash_dataset_free(dataset);
  size_t partitions = 0;
  OK(colstash_store_list_datasets(store, count_partitions, &partitions));
  CHECK(partitions > 1);

  rows = row_stream(0, 1);
  FAILS(colstash_store_persist(store, "rows", &rows, COLSTASH_MEMORY_ONLY, NULL, &dataset),
        COLSTASH_ALREADY_EXISTS, "rows");
  options.replace = true;
  colstash_dataset_writer* writer = NULL;
  OK(colstash_store_dataset_writer(store, "rows", row_schema(), COLSTASH_DISK_ONLY, &options,
                                   &writer));
  struct ArrowArray batch = row_batch(0, 40);
  OK(colstash_dataset_writer_append(writer, &batch));
  OK(colstash_dataset_writer_commit(writer, &dataset));
  FAILS(colstash_dataset_writer_append(writer, &batch), COLSTASH_INVALID_ARGUMENT, "");
  batch.release(&batch);
  colstash_dataset_writer_free(writer);
  colstash_dataset_free(dataset);

  OK(colstash_store_find(store, "rows", &dataset));
  check_dataset(dataset, 40);
  OK(colstash_dataset_unpersist(dataset));
  colstash_dataset_free(dataset);
  OK(colstash_store_find(store, "rows", &dataset));
  CHECK(dataset == NULL);
  colstash_store_free(store);
}

typedef struct recipe_log {
  int computed;
  int freed;
} recipe_log;

static colstash_status compute_hundred(void* context, size_t partition, colstash_output* output) {
  ++((recipe_log*)context)->computed;
  struct ArrowArrayStream rows = row_stream(100 * (int64_t)partition, 100);
  return colstash_output_write(output, &rows);
}

static void free_log(void* context) {
  ++((recipe_log*)context)->freed;
}

static colstash_status count_present(void* context, const colstash_block_info* block) {
  *(int*)context += block->location != COLSTASH_ABSENT;
  return COLSTASH_OK;
}

static void partitions_are_computed_lazily_and_again_if_lost(void) {
  colstash_store* store = small_store(kLimit);
  recipe_log log = {0};
  const colstash_recipe recipe = {sizeof recipe, 3, compute_hundred, &log, free_log, row_schema()};
  colstash_dataset* dataset = NULL;
  FAILS(colstash_store_dataset(store, NULL, &recipe, COLSTASH_MEMORY_ONLY, NULL, &dataset),
        COLSTASH_INVALID_ARGUMENT, "'name'");
  OK(colstash_store_dataset(store, "rows", &recipe, COLSTASH_MEMORY_ONLY, NULL, &dataset));
  struct ArrowSchema schema;
  OK(colstash_dataset_schema(dataset, NULL, &schema));
  CHECK(schema.n_children == 3 && log.computed == 0);
  schema.release(&schema);

  colstash_block* block = NULL;
  OK(colstash_dataset_block(dataset, 1, NULL, &block));
  check_block(block, 100, 100);
  colstash_block_free(block);
  int present = 0;
  OK(colstash_dataset_list_blocks(dataset, count_present, &present));
  CHECK(present == 1);
  OK(colstash_store_evict(store, UINT64_MAX, NULL));
  check_dataset(dataset, 300);
  SIZED(colstash_stats, stats);
  OK(colstash_dataset_get_stats(dataset, &stats));
  CHECK(log.computed == 4 && stats.computations == 4 && log.freed == 0);

  colstash_store_free(store);
  uint64_t rows = 0;
  FAILS(colstash_dataset_count(dataset, NULL, NULL, &rows), COLSTASH_CLOSED, "closed");
  colstash_dataset_free(dataset);
  CHECK(log.freed == 1);
}

static void write_file(const char* directory, const char* name, const byte_buffer* bytes) {
  char path[2 * kPathSize];
  snprintf(path, sizeof path, "%s/%s", directory, name);
  FILE* file = fopen(path, "wb");
  CHECK(file != NULL && fwrite(bytes->data, 1, bytes->size, file) == bytes->size);
  CHECK(fclose(file) == 0);
}

static colstash_status check_listed(void* context, size_t partition,
                                    const colstash_saved_block* saved) {
  colstash_block* const* blocks = context;
  FAILS(colstash_saved_block_check(blocks[1 - partition], saved), COLSTASH_CORRUPT, saved->file);
  return colstash_saved_block_check(blocks[partition], saved);
}

/** Saves rows 0 to 299 as a host with a file system of its own would. */
static void save_by_hand(const char* directory) {
  colstash_block* blocks[2] = {row_block(0, 150), row_block(150, 150)};
  colstash_saved_block saved[2];
  byte_buffer bytes = {0};
  for (size_t partition = 0; partition < 2; ++partition) {
    OK(colstash_saved_block_write(blocks[partition], partition, write_bytes, &bytes,
                                  &saved[partition]));
    write_file(directory, saved[partition].file, &bytes);
    bytes.size = 0;
  }
  OK(colstash_manifest_write(row_schema(), saved, 2, write_bytes, &bytes));
  write_file(directory, COLSTASH_MANIFEST_NAME, &bytes);

  struct ArrowSchema schema;
  OK(colstash_manifest_read(bytes.data, bytes.size, check_listed, blocks, &schema));
  CHECK(schema.n_children == 3);
  schema.release(&schema);
  FAILS(colstash_manifest_read(bytes.data, bytes.size - 1, check_listed, blocks, &schema),
        COLSTASH_CORRUPT, "");
  free(bytes.data);
  colstash_block_free(blocks[0]);
  colstash_block_free(blocks[1]);
}

static void what_a_host_or_a_store_saved_is_loaded(void) {
  const scratch_directory scratch = make_scratch();
  const char* directory = scratch.path;
  colstash_store* store = small_store(kLimit);
  colstash_dataset* dataset = NULL;
  FAILS(colstash_store_load(store, "rows", directory, COLSTASH_MEMORY_AND_DISK, NULL, &dataset),
        COLSTASH_NOT_FOUND, directory);
  save_by_hand(directory);
  OK(colstash_store_load(store, "rows", directory, COLSTASH_MEMORY_AND_DISK, NULL, &dataset));
  check_dataset(dataset, 300);
  colstash_dataset_free(dataset);

  struct ArrowArrayStream rows = row_stream(0, 70);
  OK(colstash_store_persist(store, "newer", &rows, COLSTASH_MEMORY_ONLY, NULL, &dataset));
  OK(colstash_dataset_save(dataset, directory, NULL));
  colstash_dataset_free(dataset);
  OK(colstash_store_load(store, NULL, directory, COLSTASH_DISK_ONLY, NULL, &dataset));
  check_dataset(dataset, 70);
  colstash_dataset_free(dataset);
  colstash_store_free(store);
  remove_scratch(&scratch);
}

static void rows_are_taken_limited_and_given_as_dictionaries(void) {
  colstash_store* store = small_store(kLimit);
  struct ArrowArrayStream rows = row_stream(0, 5000);
  colstash_dataset* dataset = NULL;
  OK(colstash_store_persist(store, "rows", &rows, COLSTASH_MEMORY_ONLY, NULL, &dataset));
  colstash_scan* scan = NULL;
  const uint64_t numbers[] = {41, 42, 43, 5000};
  OK(colstash_dataset_take(dataset, numbers, 3, NULL, NULL, &scan));
  check_scan(scan, 41, 3);
  FAILS(colstash_dataset_take(dataset, numbers, 4, NULL, NULL, &scan), COLSTASH_INVALID_ARGUMENT,
        "no row 5000");
  FAILS(colstash_dataset_take(dataset, NULL, 1, NULL, NULL, &scan), COLSTASH_INVALID_ARGUMENT,
        "rows");

  SIZED(colstash_scan_options, options);
  const uint64_t limit = 7;
  options.limit = &limit;
  OK(colstash_dataset_scan(dataset, &options, NULL, &scan));
  check_scan(scan, 0, 7);

  options.flags = COLSTASH_SCAN_DICTIONARIES;
  OK(colstash_dataset_scan(dataset, &options, NULL, &scan));
  struct ArrowArray batch;
  OK(colstash_scan_next(scan, &batch));
  CHECK(batch.length == 7 && batch.children[2]->dictionary->length == 26);
  batch.release(&batch);
  colstash_scan_free(scan);
  colstash_dataset_free(dataset);
  colstash_store_free(store);
}

static void rows_are_appended_all_or_none(void) {
  colstash_store* store = small_store(kLimit);
  struct ArrowArrayStream rows = row_stream(0, 100);
  colstash_dataset* dataset = NULL;
  OK(colstash_store_persist(store, "rows", &rows, COLSTASH_MEMORY_AND_DISK, NULL, &dataset));
  colstash_scan* before = NULL;
  OK(colstash_dataset_scan(dataset, NULL, NULL, &before));

  rows = row_stream(100, 2500);
  break_at_end(&rows);
  CHECK(colstash_dataset_append(dataset, &rows, NULL) != COLSTASH_OK && rows.release == NULL);
  rows = row_stream(100, 2500);
  FAILS(colstash_dataset_append(NULL, &rows, NULL), COLSTASH_INVALID_ARGUMENT, "'dataset'");
  CHECK(rows.release == NULL);
  rows = row_stream(100, 2500);
  OK(colstash_dataset_append(dataset, &rows, NULL));

  colstash_dataset_writer* writer = NULL;
  OK(colstash_dataset_appender(dataset, row_schema(), NULL, &writer));
  struct ArrowArray batch = row_batch(2600, 40);
  OK(colstash_dataset_writer_append(writer, &batch));
  batch.release(&batch);
  check_dataset(dataset, 2600);
  colstash_dataset* same = NULL;
  OK(colstash_dataset_writer_commit(writer, &same));
  colstash_dataset_writer_free(writer);
  check_dataset(dataset, 2640);
  check_dataset(same, 2640);
  check_scan(before, 0, 100);
  colstash_dataset_free(same);
  colstash_dataset_free(dataset);
  colstash_store_free(store);
}

void test_datasets(void) {
  a_stream_is_cut_into_partitions_and_replaced_on_request();
  partitions_are_computed_lazily_and_again_if_lost();
  what_a_host_or_a_store_saved_is_loaded();
  rows_are_taken_limited_and_given_as_dictionaries();
  rows_are_appended_all_or_none();
}
