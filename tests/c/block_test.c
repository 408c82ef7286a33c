/* Blocks with no store. */
#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "fixtures.h"

static void a_block_describes_itself_and_slices(void) {
  colstash_block* block = row_block(0, 450);
  SIZED(colstash_block_summary, summary);
  OK(colstash_block_summarize(block, &summary));
  CHECK(summary.rows == 450 && summary.chunk_count == 5 && summary.homogeneous &&
        summary.bytes > 3600);
  struct ArrowSchema schema;
  OK(colstash_block_schema(block, &schema));
  CHECK(schema.n_children == 3 && strcmp(schema.children[2]->name, "name") == 0);
  schema.release(&schema);
  OK(colstash_block_verify(block));

  colstash_bounds bounds[3];
  FAILS(colstash_block_chunk_bounds(block, 1, bounds, 2), COLSTASH_INVALID_ARGUMENT, "3 columns");
  FAILS(colstash_block_chunk_bounds(block, 5, bounds, 3), COLSTASH_INVALID_ARGUMENT, "chunk");
  OK(colstash_block_chunk_bounds(block, 1, bounds, 3));
  CHECK(bounds[0].low.as.int64 == 100 && bounds[0].high.as.int64 == 199 && bounds[0].rows == 100);
  CHECK(strcmp(bounds[2].low.as.string.data, "a") == 0 && bounds[2].nulls == 0);
  colstash_value_clear(&bounds[2].low);
  colstash_value_clear(&bounds[2].high);

  colstash_block* slice = NULL;
  FAILS(colstash_block_slice(block, 3, 6, &slice), COLSTASH_INVALID_ARGUMENT, "chunk");
  OK(colstash_block_slice(block, 3, 5, &slice));
  colstash_block_free(block);
  check_block(slice, 300, 150);
  colstash_block_free(slice);
}

static void a_scan_may_widen(void) {
  colstash_block* block = row_block(7, 1);
  struct ArrowSchema wide;
  OK(colstash_block_schema(block, &wide));
  wide.children[0]->format = "g";
  SIZED(colstash_scan_options, options);
  options.as = &wide;
  colstash_scan* scan = NULL;
  FAILS(colstash_block_scan(block, &options, &scan), COLSTASH_TYPE_MISMATCH, "'id'");
  options.flags = COLSTASH_SCAN_WIDEN;
  OK(colstash_block_scan(block, &options, &scan));
  struct ArrowArray batch;
  OK(colstash_scan_next(scan, &batch));
  CHECK(batch.length == 1 && *(const double*)batch.children[0]->buffers[1] == 7.0);
  batch.release(&batch);
  wide.release(&wide);
  colstash_scan_free(scan);
  colstash_block_free(block);
}

static void a_scan_projects_filters_and_counts_what_it_skipped(void) {
  colstash_block* block = row_block(0, 1000);
  const colstash_value start = {COLSTASH_DOUBLE, {.float64 = 949.5}};
  const colstash_value names[] = {{COLSTASH_STRING, {.string = {"a", 1}}},
                                  {COLSTASH_STRING, {.string = {"b", 1}}}};
  const colstash_condition conditions[] = {{"id", COLSTASH_GREATER, &start, 1},
                                           {"name", COLSTASH_IN, names, 2}};
  const colstash_filter filter = {conditions, 2};
  const char* columns[] = {"id"};
  const colstash_scan_options options = {
      .struct_size = sizeof options, .columns = columns, .column_count = 1, .filter = &filter};
  colstash_scan* scan = NULL;
  OK(colstash_block_scan(block, &options, &scan));
  uint64_t rows = 0;
  OK(colstash_block_count(block, &filter, &rows));
  CHECK(rows == 4);

  struct ArrowSchema schema;
  OK(colstash_scan_schema(scan, &schema));
  CHECK(schema.n_children == 1 && strcmp(schema.children[0]->format, "l") == 0);
  schema.release(&schema);
  struct ArrowArray batch;
  struct ArrowArray end;
  OK(colstash_scan_next(scan, &batch));
  OK(colstash_scan_next(scan, &end));
  SIZED(colstash_scan_stats, stats);
  OK(colstash_scan_get_stats(scan, &stats));
  CHECK(end.release == NULL && stats.chunks_skipped == 9 && stats.rows == 4);
  colstash_scan_free(scan);

  columns[0] = "height";
  FAILS(colstash_block_scan(block, &options, &scan), COLSTASH_NOT_FOUND, "height");
  CHECK(scan == NULL);
  colstash_block_free(block);

  const int64_t expected[] = {962, 963, 988, 989};
  CHECK(batch.length == 4 && memcmp(batch.children[0]->buffers[1], expected, sizeof expected) == 0);
  batch.release(&batch);
}

static void aggregates_are_exact_and_typed(void) {
  colstash_block* block = row_block(INT64_MAX - 4, 4);
  colstash_value value;
  OK(colstash_block_aggregate(block, COLSTASH_SUM, "id", NULL, &value));
  CHECK(value.kind == COLSTASH_DECIMAL && value.as.decimal.scale == 0);
  CHECK(value.as.decimal.words[0] == UINT64_MAX - 13 && value.as.decimal.words[1] == 1);
  OK(colstash_block_aggregate(block, COLSTASH_MIN, "id", NULL, &value));
  CHECK(value.kind == COLSTASH_INT64 && value.as.int64 == INT64_MAX - 4);
  OK(colstash_block_aggregate(block, COLSTASH_MAX, "name", NULL, &value));
  CHECK(value.kind == COLSTASH_STRING && strcmp(value.as.string.data, "g") == 0);
  colstash_value_clear(&value);

  colstash_condition condition = {"id", COLSTASH_IS_NULL, NULL, 0};
  const colstash_filter filter = {&condition, 1};
  OK(colstash_block_aggregate(block, COLSTASH_SUM, "id", &filter, &value));
  CHECK(value.kind == COLSTASH_NULL);
  condition.op = 77;
  FAILS(colstash_block_aggregate(block, COLSTASH_SUM, "id", &filter, &value),
        COLSTASH_INVALID_ARGUMENT, "77 is not a valid op");
  FAILS(colstash_block_aggregate(block, 3, "id", NULL, &value), COLSTASH_INVALID_ARGUMENT,
        "aggregate");
  FAILS(colstash_block_aggregate(block, COLSTASH_SUM, "name", NULL, &value), COLSTASH_TYPE_MISMATCH,
        "name");
  colstash_block_free(block);
}

static void a_join_takes_the_conditions_that_follow_it(void) {
  colstash_block* block = row_block(0, 100);
  const colstash_value ends[] = {{COLSTASH_INT64, {.int64 = 10}}, {COLSTASH_INT64, {.int64 = 89}}};
  const colstash_condition conditions[] = {
      {NULL, COLSTASH_ANY_OF, NULL, 2},   {NULL, COLSTASH_NONE_OF, NULL, 1},
      {"id", COLSTASH_BETWEEN, ends, 2},  {"id", COLSTASH_IN, ends, 2},
      {"id", COLSTASH_LESS, &ends[1], 1},
  };
  uint64_t rows = 0;
  colstash_filter filter = {conditions, 4};
  OK(colstash_block_count(block, &filter, &rows));
  CHECK(rows == 22);
  filter.condition_count = 5;
  OK(colstash_block_count(block, &filter, &rows));
  CHECK(rows == 11);
  filter.condition_count = 3;
  FAILS(colstash_block_count(block, &filter, &rows), COLSTASH_INVALID_ARGUMENT, "1 of the 2");

  enum { kDepth = 100000 };
  static colstash_condition deep[kDepth + 1];
  for (size_t level = 0; level <= kDepth; ++level) {
    deep[level] = conditions[level < kDepth ? 1 : 2];
  }
  const colstash_filter too_deep = {deep, kDepth + 1};
  FAILS(colstash_block_count(block, &too_deep, &rows), COLSTASH_LIMIT_EXCEEDED, "256 levels");
  colstash_block_free(block);
}

static colstash_status closed_socket(void* context, const void* bytes, size_t size) {
  (void)bytes;
  (void)size;
  return context != NULL ? colstash_fail(COLSTASH_DISK_FULL, context) : -1;
}

static colstash_status fail_as_told(void* context, const void* bytes, size_t size) {
  (void)bytes;
  (void)size;
  return colstash_fail(*(const colstash_status*)context, "as told");
}

static void every_status_of_a_callback_reaches_the_caller(void) {
  colstash_block* block = row_block(5, 250);
  colstash_status status = COLSTASH_INVALID_ARGUMENT;
  for (; status <= COLSTASH_CLOSED; ++status) {
    FAILS(colstash_block_write(block, fail_as_told, &status), status, "as told");
  }
  status = COLSTASH_UNEXPECTED;
  FAILS(colstash_block_write(block, fail_as_told, &status), status, "as told");
  colstash_block_free(block);
}

static void a_block_moves_as_bytes_and_damage_is_refused(void) {
  colstash_block* block = row_block(5, 250);
  byte_buffer bytes = {0};
  OK(colstash_block_write(block, write_bytes, &bytes));
  char reason[] = "no room";
  FAILS(colstash_block_write(block, closed_socket, reason), COLSTASH_DISK_FULL, "no room");
  FAILS(colstash_block_write(block, closed_socket, NULL), COLSTASH_IO, "sink returned status -1");
  colstash_block_free(block);

  OK(colstash_block_read(read_bytes, &bytes, NULL, &block));
  check_block(block, 5, 250);
  colstash_block_free(block);

  bytes.position = 0;
  bytes.data[bytes.size / 2] ^= 1;
  FAILS(colstash_block_read(read_bytes, &bytes, NULL, &block), COLSTASH_CORRUPT, "");
  CHECK(block == NULL);
  free(bytes.data);
}

static void a_host_that_refuses_gets_its_rows_and_its_memory_back(void) {
  host_pool pool = {.limit = 400000};
  colstash_memory* memory = pool_memory(&pool);
  const colstash_writer_options options = {.struct_size = sizeof options, .memory = memory};
  colstash_writer* writer = NULL;
  OK(colstash_writer_create(row_schema(), &options, &writer));
  colstash_memory_free(memory);

  struct ArrowArray batch = row_batch(0, 100000);
  uint64_t taken = 0;
  OK(colstash_writer_append(writer, &batch, &taken));
  CHECK(taken > 0 && taken < 100000 && pool.used > 0 && pool.times_freed == 0);
  colstash_put_status outcome = COLSTASH_STORED;
  FAILS(colstash_writer_commit(writer, &outcome), COLSTASH_INVALID_ARGUMENT, "writer_finish");
  colstash_block* block = NULL;
  OK(colstash_writer_finish(writer, &block));
  CHECK(block == NULL);

  struct ArrowArrayStream rows;
  OK(colstash_writer_take_back(writer, &rows));
  check_rows(&rows, 0, (int64_t)taken);
  FAILS(colstash_writer_append(writer, &batch, &taken), COLSTASH_INVALID_ARGUMENT, "ended");
  batch.release(&batch);
  colstash_writer_free(writer);
  CHECK(pool.used == 0 && pool.times_freed == 1);
}

static void structs_of_older_and_newer_callers_work(void) {
  struct {
    colstash_writer_options known;
    uint64_t newer;
  } options = {.known = {.struct_size = sizeof options}};
  colstash_writer* writer = NULL;
  OK(colstash_writer_create(row_schema(), &options.known, &writer));
  colstash_writer_free(writer);
  options.newer = 1;
  FAILS(colstash_writer_create(row_schema(), &options.known, &writer), COLSTASH_UNSUPPORTED,
        "newer");
  options.known.struct_size = 0;
  FAILS(colstash_writer_create(row_schema(), &options.known, &writer), COLSTASH_INVALID_ARGUMENT,
        "struct_size");
  options.known.struct_size = offsetof(colstash_writer_options, chunk_rows);
  options.known.chunk_rows = SIZE_MAX;
  OK(colstash_writer_create(row_schema(), &options.known, &writer));
  colstash_writer_free(writer);

  colstash_block* block = row_block(0, 7);
  colstash_block_summary summary = {.struct_size = offsetof(colstash_block_summary, bytes),
                                    .bytes = 1};
  OK(colstash_block_summarize(block, &summary));
  CHECK(summary.rows == 7 && summary.bytes == 1);
  colstash_block_free(block);
}

static void null_arguments_are_errors(void) {
  uint64_t rows = 0;
  colstash_writer* writer = NULL;
  colstash_block* block = row_block(0, 1);
  FAILS(colstash_block_count(NULL, NULL, &rows), COLSTASH_INVALID_ARGUMENT, "'block' must not be");
  FAILS(colstash_block_count(block, NULL, NULL), COLSTASH_INVALID_ARGUMENT, "'rows'");
  FAILS(colstash_block_write(block, NULL, NULL), COLSTASH_INVALID_ARGUMENT, "'sink'");
  FAILS(colstash_writer_create(NULL, NULL, &writer), COLSTASH_INVALID_ARGUMENT, "'schema'");
  const colstash_filter filter = {NULL, 1};
  FAILS(colstash_block_count(block, &filter, &rows), COLSTASH_INVALID_ARGUMENT, "'conditions'");
  const colstash_memory_options half_a_manager = {.struct_size = sizeof half_a_manager, .limit = 1};
  colstash_memory* memory = NULL;
  FAILS(colstash_memory_create(&half_a_manager, &memory), COLSTASH_INVALID_ARGUMENT, "'reserve'");
  colstash_block_free(block);
}

void test_blocks(void) {
  a_block_describes_itself_and_slices();
  a_scan_projects_filters_and_counts_what_it_skipped();
  a_scan_may_widen();
  aggregates_are_exact_and_typed();
  a_join_takes_the_conditions_that_follow_it();
  every_status_of_a_callback_reaches_the_caller();
  a_block_moves_as_bytes_and_damage_is_refused();
  a_host_that_refuses_gets_its_rows_and_its_memory_back();
  structs_of_older_and_newer_callers_work();
  null_arguments_are_errors();
}
