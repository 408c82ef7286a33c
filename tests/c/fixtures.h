/* Rows, bytes and a host's accounting, for the C tests. */
#pragma once

#include "colstash/c.h"

/** Row `id` is {id: int64, noise: int64, name: string}. Its noise does not compress, and its name
 * is one letter: "a" for 0, "b" for 1, and round again after "z". */
const struct ArrowSchema* row_schema(void);
struct ArrowArray row_batch(int64_t first_id, int64_t count);
/** In batches of 1,000. */
struct ArrowArrayStream row_stream(int64_t first_id, int64_t count);
/** Makes a row_stream() fail with "the source broke" where it would have ended. */
void break_at_end(struct ArrowArrayStream* stream);
/** Reads and releases a stream, which must have exactly these rows. */
void check_rows(struct ArrowArrayStream* stream, int64_t first_id, int64_t count);
/** The same for a scan, which it frees. */
void check_scan(colstash_scan* scan, int64_t first_id, int64_t count);
/** The same for a block, which it does not. */
void check_block(const colstash_block* block, int64_t first_id, int64_t count);
/** The same for a dataset whose ids start at 0, with its count and their sum. */
void check_dataset(const colstash_dataset* dataset, int64_t count);
/** Has no store, and chunks of 100 rows. */
colstash_block* row_block(int64_t first_id, int64_t count);

/** The context of write_bytes() and read_bytes(). Start it at zero, and free `data`. */
typedef struct byte_buffer {
  unsigned char* data;
  size_t size;
  size_t position;
} byte_buffer;

colstash_status write_bytes(void* context, const void* bytes, size_t size);
/** Gives at most 100 bytes at a time. */
colstash_status read_bytes(void* context, void* buffer, size_t size, size_t* filled);

/** For one thread. */
typedef struct host_pool {
  uint64_t limit;
  uint64_t used;
  int times_freed;
} host_pool;

colstash_memory* pool_memory(host_pool* pool);

/** With one thread. */
colstash_store* small_store(uint64_t memory_limit);
colstash_stats stats_of(const colstash_store* store);
