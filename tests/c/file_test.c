/* Blocks that are read through a host's positioned reads. */
#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "fixtures.h"

enum { kRows = 100000, kNoiseBytes = 8 * kRows };

typedef struct host_file {
  byte_buffer bytes;
  unsigned char* announced; /* A flag for each byte. */
  size_t bytes_read;
  size_t unannounced;
  colstash_status read_status;
  colstash_status hint_status;
  int times_closed;
} host_file;

static colstash_status read_at(void* context, uint64_t offset, void* buffer, size_t size) {
  host_file* host = context;
  CHECK(host->times_closed == 0 && offset + size <= host->bytes.size);
  memcpy(buffer, host->bytes.data + offset, size);
  host->bytes_read += size;
  if (offset != 0 && memchr(host->announced + offset, 0, size) != NULL) {
    ++host->unannounced;
  }
  return host->read_status == COLSTASH_OK ? COLSTASH_OK : colstash_fail(host->read_status, "gone");
}

static colstash_status will_read(void* context, uint64_t offset, uint64_t size) {
  host_file* host = context;
  CHECK(offset + size <= host->bytes.size);
  memset(host->announced + offset, 1, size);
  return host->hint_status;
}

static void close_file(void* context) {
  ++((host_file*)context)->times_closed;
}

/* Ten chunks, each large enough for its columns to be read apart. */
static colstash_file write_file(host_file* host) {
  const colstash_writer_options options = {.struct_size = sizeof options, .chunk_rows = kRows / 10};
  colstash_writer* writer = NULL;
  OK(colstash_writer_create(row_schema(), &options, &writer));
  struct ArrowArray batch = row_batch(0, kRows);
  uint64_t taken = 0;
  OK(colstash_writer_append(writer, &batch, &taken));
  batch.release(&batch);
  colstash_block* block = NULL;
  OK(colstash_writer_finish(writer, &block));
  colstash_writer_free(writer);
  OK(colstash_block_write(block, write_bytes, &host->bytes));
  colstash_block_free(block);
  host->announced = calloc(host->bytes.size, 1);
  const colstash_file file = {.struct_size = sizeof file,
                              .name = "far/rows.block",
                              .size = host->bytes.size,
                              .context = host,
                              .read = read_at,
                              .will_read = will_read,
                              .close = close_file};
  return file;
}

static void remove_file(host_file* host) {
  free(host->bytes.data);
  free(host->announced);
}

static void a_pass_reads_what_it_needs_and_announces_it(void) {
  host_file host = {0};
  const colstash_file file = write_file(&host);
  colstash_block* block = NULL;
  OK(colstash_block_open(&file, NULL, &block));
  CHECK(host.bytes_read < host.bytes.size / 100);
  host.bytes_read = host.unannounced = 0;

  uint64_t rows = 0;
  OK(colstash_block_count(block, NULL, &rows));
  CHECK(rows == kRows && host.bytes_read == 0);

  colstash_value sum;
  OK(colstash_block_aggregate(block, COLSTASH_SUM, "id", NULL, &sum));
  CHECK(sum.as.int64 == 4999950000 && host.bytes_read > 0 && host.bytes_read < kNoiseBytes / 3);

  host.bytes_read = 0;
  const colstash_value id = {COLSTASH_INT64, {.int64 = 555}};
  const colstash_condition condition = {"id", COLSTASH_EQUAL, &id, 1};
  const colstash_filter filter = {&condition, 1};
  OK(colstash_block_aggregate(block, COLSTASH_MAX, "noise", &filter, &sum));
  CHECK(host.bytes_read >= kNoiseBytes / 10 && host.bytes_read < kNoiseBytes / 5);

  check_block(block, 0, kRows);
  CHECK(host.unannounced == 0);
  colstash_block_free(block);
  remove_file(&host);
}

static void a_file_is_closed_once_after_its_last_reader(void) {
  host_file host = {0};
  const colstash_file file = write_file(&host);
  host_pool pool = {.limit = 1 << 20};
  colstash_memory* memory = pool_memory(&pool);
  colstash_block* block = NULL;
  OK(colstash_block_open(&file, memory, &block));
  colstash_memory_free(memory);
  colstash_scan* scan = NULL;
  OK(colstash_block_scan(block, NULL, &scan));
  colstash_block_free(block);
  CHECK(host.times_closed == 0 && pool.used > 0);
  check_scan(scan, 0, kRows);
  CHECK(host.times_closed == 1 && pool.used == 0);
  remove_file(&host);
}

static void a_trusted_file_is_still_checked_for_damage(void) {
  host_file host = {0};
  colstash_file file = write_file(&host);
  file.trusted = 1;
  colstash_block* block = NULL;
  OK(colstash_block_open(&file, NULL, &block));
  check_block(block, 0, kRows);

  host.bytes.data[40000] ^= 1; /* in the first chunk's noise */
  colstash_value sum;
  FAILS(colstash_block_aggregate(block, COLSTASH_SUM, "noise", NULL, &sum), COLSTASH_CORRUPT,
        "far/rows.block, chunk 0");
  colstash_block_free(block);
  remove_file(&host);
}

static void failures_and_damage_name_the_file(void) {
  host_file host = {0};
  colstash_file file = write_file(&host);
  colstash_block* block = NULL;
  --file.size;
  FAILS(colstash_block_open(&file, NULL, &block), COLSTASH_CORRUPT, "far/rows.block: ");
  ++file.size;
  host.read_status = COLSTASH_NOT_FOUND;
  FAILS(colstash_block_open(&file, NULL, &block), COLSTASH_NOT_FOUND, "far/rows.block: gone");
  CHECK(block == NULL && host.times_closed == 0);

  host.read_status = COLSTASH_OK;
  OK(colstash_block_open(&file, NULL, &block));
  host.hint_status = COLSTASH_CANCELLED;
  FAILS(colstash_block_verify(block), COLSTASH_CANCELLED, "far/rows.block: the will_read");
  host.hint_status = COLSTASH_OK;

  host.bytes.data[40000] ^= 1; /* in the first chunk's noise */
  colstash_value sum;
  OK(colstash_block_aggregate(block, COLSTASH_SUM, "id", NULL, &sum));
  FAILS(colstash_block_aggregate(block, COLSTASH_SUM, "noise", NULL, &sum), COLSTASH_CORRUPT,
        "far/rows.block, chunk 0");
  colstash_block_free(block);
  remove_file(&host);
}

static void only_the_name_and_the_read_are_required(void) {
  host_file host = {0};
  colstash_file file = write_file(&host);
  colstash_block* block = NULL;
  file.will_read = NULL;
  file.close = NULL;
  OK(colstash_block_open(&file, NULL, &block));
  check_block(block, 0, kRows);
  colstash_block_free(block);

  FAILS(colstash_block_open(NULL, NULL, &block), COLSTASH_INVALID_ARGUMENT, "'file'");
  file.read = NULL;
  FAILS(colstash_block_open(&file, NULL, &block), COLSTASH_INVALID_ARGUMENT, "'read'");
  file.name = NULL;
  FAILS(colstash_block_open(&file, NULL, &block), COLSTASH_INVALID_ARGUMENT, "'name'");
  file.struct_size = 0;
  FAILS(colstash_block_open(&file, NULL, &block), COLSTASH_INVALID_ARGUMENT, "struct_size");
  remove_file(&host);
}

void test_files(void) {
  a_pass_reads_what_it_needs_and_announces_it();
  a_file_is_closed_once_after_its_last_reader();
  a_trusted_file_is_still_checked_for_damage();
  failures_and_damage_name_the_file();
  only_the_name_and_the_read_are_required();
}
