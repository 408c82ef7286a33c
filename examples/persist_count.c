/* Pushes Arrow batches into a store from C, and then counts and sums them with a filter. */
#include <colstash/c.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { kBatches = 100, kBatchRows = 10000 };

static void check(colstash_status status) {
  if (status != COLSTASH_OK) {
    fprintf(stderr, "colstash: %s\n", colstash_last_error());
    exit(EXIT_FAILURE);
  }
}

/* An engine would get these structs from its Arrow library. Here they live on the stack, so there
 * is nothing to release. */
static void release_schema(struct ArrowSchema* schema) {
  schema->release = NULL;
}

static void release_array(struct ArrowArray* array) {
  array->release = NULL;
}

static void append_ages(colstash_dataset_writer* writer) {
  int32_t ages[kBatchRows];
  for (int32_t row = 0; row < kBatchRows; ++row) {
    ages[row] = row % 100;
  }
  const void* buffers[] = {NULL, ages}; /* no validity bitmap: nothing is null */
  struct ArrowArray age = {
      .length = kBatchRows, .n_buffers = 2, .buffers = buffers, .release = release_array};
  struct ArrowArray* columns[] = {&age};
  const struct ArrowArray batch = {.length = kBatchRows,
                                   .n_buffers = 1,
                                   .n_children = 1,
                                   .buffers = buffers,
                                   .children = columns,
                                   .release = release_array};
  check(colstash_dataset_writer_append(writer, &batch));
}

static colstash_dataset* persist_people(colstash_store* store) {
  struct ArrowSchema age = {.format = "i", .name = "age", .release = release_schema};
  struct ArrowSchema* columns[] = {&age};
  const struct ArrowSchema schema = {
      .format = "+s", .n_children = 1, .children = columns, .release = release_schema};

  colstash_dataset_writer* writer = NULL;
  check(colstash_store_dataset_writer(store, "people", &schema, COLSTASH_MEMORY_AND_DISK, NULL,
                                      &writer));
  for (int batch = 0; batch < kBatches; ++batch) {
    append_ages(writer);
  }
  colstash_dataset* people = NULL;
  check(colstash_dataset_writer_commit(writer, &people));
  colstash_dataset_writer_free(writer);
  return people;
}

int main(void) {
  const colstash_store_options options = {.struct_size = sizeof options, .memory_limit = 64 << 20};
  colstash_store* store = NULL;
  check(colstash_store_create(&options, &store));
  colstash_dataset* people = persist_people(store);

  uint64_t everyone = 0;
  check(colstash_dataset_count(people, NULL, NULL, &everyone));

  const colstash_value ninety = {COLSTASH_INT64, {.int64 = 90}};
  const colstash_condition old = {"age", COLSTASH_GREATER_EQUAL, &ninety, 1};
  const colstash_filter filter = {&old, 1};
  uint64_t elders = 0;
  colstash_value years;
  check(colstash_dataset_count(people, &filter, NULL, &elders));
  check(colstash_dataset_aggregate(people, COLSTASH_SUM, "age", &filter, NULL, &years));
  printf("%" PRIu64 " people, of whom %" PRIu64 " are 90 or over, with %" PRId64 " years in all\n",
         everyone, elders, years.as.int64);

  colstash_dataset_free(people);
  colstash_store_free(store);
  return everyone == 1000000 && elders == 100000 && years.as.int64 == 9450000 ? 0 : 1;
}
