#include "fixtures.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"

enum { kColumns = 3, kBatchRows = 1000 };

static int64_t noise_of(int64_t id) {
  uint64_t bits = (uint64_t)id * 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 31)) * 0xbf58476d1ce4e5b9U;
  return (int64_t)(bits ^ (bits >> 29));
}

static char name_of(int64_t id) {
  return (char)('a' + id % 26);
}

static void* allocate(size_t count, size_t size) {
  void* memory = calloc(count + 1, size);
  CHECK(memory != NULL);
  return memory;
}

static void release_schema(struct ArrowSchema* schema) {
  schema->release = NULL;
}

const struct ArrowSchema* row_schema(void) {
  static struct ArrowSchema id = {.format = "l", .name = "id", .release = release_schema};
  static struct ArrowSchema noise = {.format = "l", .name = "noise", .release = release_schema};
  static struct ArrowSchema name = {.format = "u", .name = "name", .release = release_schema};
  static struct ArrowSchema* columns[kColumns] = {&id, &noise, &name};
  static const struct ArrowSchema schema = {
      .format = "+s", .n_children = kColumns, .children = columns, .release = release_schema};
  return &schema;
}

typedef struct batch_memory {
  struct ArrowArray columns[kColumns];
  struct ArrowArray* children[kColumns];
  const void* buffers[kColumns][3];
} batch_memory;

static void release_column(struct ArrowArray* column) {
  column->release = NULL;
}

static void release_batch(struct ArrowArray* batch) {
  batch_memory* memory = batch->private_data;
  for (int column = 0; column < kColumns; ++column) {
    free((void*)memory->buffers[column][1]);
    free((void*)memory->buffers[column][2]);
  }
  free(memory);
  batch->release = NULL;
}

struct ArrowArray row_batch(int64_t first_id, int64_t count) {
  int64_t* ids = allocate((size_t)count, sizeof *ids);
  int64_t* noise = allocate((size_t)count, sizeof *noise);
  int32_t* offsets = allocate((size_t)count, sizeof *offsets);
  char* names = allocate((size_t)count, 1);
  for (int32_t row = 0; row < count; ++row) {
    ids[row] = first_id + row;
    noise[row] = noise_of(first_id + row);
    names[row] = name_of(first_id + row);
    offsets[row + 1] = row + 1;
  }
  batch_memory* memory = allocate(1, sizeof *memory);
  memory->buffers[0][1] = ids;
  memory->buffers[1][1] = noise;
  memory->buffers[2][1] = offsets;
  memory->buffers[2][2] = names;
  for (int column = 0; column < kColumns; ++column) {
    memory->columns[column] = (struct ArrowArray){.length = count,
                                                  .n_buffers = column == 2 ? 3 : 2,
                                                  .buffers = memory->buffers[column],
                                                  .release = release_column};
    memory->children[column] = &memory->columns[column];
  }
  return (struct ArrowArray){.length = count,
                             .n_buffers = 1,
                             .n_children = kColumns,
                             .buffers = memory->buffers[0],
                             .children = memory->children,
                             .release = release_batch,
                             .private_data = memory};
}

typedef struct stream_state {
  int64_t next_id;
  int64_t end_id;
  bool breaks;
} stream_state;

static int get_schema(struct ArrowArrayStream* stream, struct ArrowSchema* out) {
  (void)stream;
  *out = *row_schema();
  return 0;
}

static int get_next(struct ArrowArrayStream* stream, struct ArrowArray* out) {
  stream_state* state = stream->private_data;
  const int64_t left = state->end_id - state->next_id;
  if (left == 0) {
    out->release = NULL;
    return state->breaks ? EIO : 0;
  }
  *out = row_batch(state->next_id, left < kBatchRows ? left : kBatchRows);
  state->next_id += out->length;
  return 0;
}

static const char* get_last_error(struct ArrowArrayStream* stream) {
  (void)stream;
  return "the source broke";
}

static void release_stream(struct ArrowArrayStream* stream) {
  free(stream->private_data);
  stream->release = NULL;
}

struct ArrowArrayStream row_stream(int64_t first_id, int64_t count) {
  stream_state* state = allocate(1, sizeof *state);
  *state = (stream_state){first_id, first_id + count, false};
  return (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, state};
}

void break_at_end(struct ArrowArrayStream* stream) {
  ((stream_state*)stream->private_data)->breaks = true;
}

static void check_batch(const struct ArrowArray* batch, int64_t first_id) {
  CHECK(batch->n_children == kColumns && batch->offset == 0);
  struct ArrowArray* const* columns = batch->children;
  const int64_t* ids = (const int64_t*)columns[0]->buffers[1] + columns[0]->offset;
  const int64_t* noise = (const int64_t*)columns[1]->buffers[1] + columns[1]->offset;
  const int32_t* offsets = (const int32_t*)columns[2]->buffers[1] + columns[2]->offset;
  const char* names = columns[2]->buffers[2];
  for (int64_t row = 0; row < batch->length; ++row) {
    CHECK(ids[row] == first_id + row && noise[row] == noise_of(ids[row]));
    CHECK(offsets[row + 1] - offsets[row] == 1 && names[offsets[row]] == name_of(ids[row]));
  }
}

void check_rows(struct ArrowArrayStream* stream, int64_t first_id, int64_t count) {
  int64_t seen = 0;
  struct ArrowArray batch;
  CHECK(stream->get_next(stream, &batch) == 0);
  while (batch.release != NULL) {
    check_batch(&batch, first_id + seen);
    seen += batch.length;
    batch.release(&batch);
    CHECK(stream->get_next(stream, &batch) == 0);
  }
  CHECK(seen == count);
  stream->release(stream);
}

void check_scan(colstash_scan* scan, int64_t first_id, int64_t count) {
  struct ArrowArrayStream stream;
  OK(colstash_scan_stream(scan, &stream));
  colstash_scan_free(scan);
  check_rows(&stream, first_id, count);
}

void check_block(const colstash_block* block, int64_t first_id, int64_t count) {
  colstash_scan* scan = NULL;
  OK(colstash_block_scan(block, NULL, &scan));
  check_scan(scan, first_id, count);
}

void check_dataset(const colstash_dataset* dataset, int64_t count) {
  colstash_scan* scan = NULL;
  OK(colstash_dataset_scan(dataset, NULL, NULL, &scan));
  check_scan(scan, 0, count);
  uint64_t rows = 0;
  OK(colstash_dataset_count(dataset, NULL, NULL, &rows));
  colstash_value sum;
  OK(colstash_dataset_aggregate(dataset, COLSTASH_SUM, "id", NULL, NULL, &sum));
  CHECK(rows == (uint64_t)count && sum.as.int64 == count * (count - 1) / 2);
  colstash_value mean;
  OK(colstash_dataset_mean(dataset, "id", NULL, NULL, &mean));
  CHECK(count == 0 ? mean.kind == COLSTASH_NULL : mean.as.float64 == (double)(count - 1) / 2);
}

colstash_block* row_block(int64_t first_id, int64_t count) {
  SIZED(colstash_writer_options, options);
  options.chunk_rows = 100;
  colstash_writer* writer = NULL;
  OK(colstash_writer_create(row_schema(), &options, &writer));
  struct ArrowArray batch = row_batch(first_id, count);
  uint64_t taken = 0;
  OK(colstash_writer_append(writer, &batch, &taken));
  CHECK(taken == (uint64_t)count);
  batch.release(&batch);
  colstash_block* block = NULL;
  OK(colstash_writer_finish(writer, &block));
  colstash_writer_free(writer);
  return block;
}

colstash_status write_bytes(void* context, const void* bytes, size_t size) {
  byte_buffer* buffer = context;
  unsigned char* grown = realloc(buffer->data, buffer->size + size + 1);
  if (grown == NULL) {
    return COLSTASH_OUT_OF_MEMORY;
  }
  memcpy(grown + buffer->size, bytes, size);
  buffer->data = grown;
  buffer->size += size;
  return COLSTASH_OK;
}

colstash_status read_bytes(void* context, void* buffer, size_t size, size_t* filled) {
  byte_buffer* source = context;
  const size_t left = source->size - source->position;
  const size_t wanted = size < 100 ? size : 100;
  *filled = wanted < left ? wanted : left;
  memcpy(buffer, source->data + source->position, *filled);
  source->position += *filled;
  return COLSTASH_OK;
}

static bool pool_reserve(void* context, uint64_t bytes) {
  host_pool* pool = context;
  const bool granted = pool->used + bytes <= pool->limit;
  pool->used += granted ? bytes : 0;
  return granted;
}

static void pool_release(void* context, uint64_t bytes) {
  host_pool* pool = context;
  CHECK(bytes <= pool->used);
  pool->used -= bytes;
}

static void pool_free(void* context) {
  ++((host_pool*)context)->times_freed;
}

colstash_memory* pool_memory(host_pool* pool) {
  const colstash_memory_options options = {.struct_size = sizeof options,
                                           .allocator = "pages",
                                           .limit = pool->limit,
                                           .context = pool,
                                           .reserve = pool_reserve,
                                           .release = pool_release,
                                           .free_context = pool_free};
  colstash_memory* memory = NULL;
  OK(colstash_memory_create(&options, &memory));
  return memory;
}

colstash_store* small_store(uint64_t memory_limit) {
  const colstash_store_options options = {
      .struct_size = sizeof options, .memory_limit = memory_limit, .threads = 1};
  colstash_store* store = NULL;
  OK(colstash_store_create(&options, &store));
  return store;
}

colstash_stats stats_of(const colstash_store* store) {
  SIZED(colstash_stats, stats);
  OK(colstash_store_get_stats(store, &stats));
  return stats;
}
