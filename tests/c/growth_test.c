/* Programs that were compiled with an earlier header go on working as its structs grow. */
#include <string.h>

#include "check.h"
#include "fixtures.h"

#define AT(type, member, offset) CHECK(offsetof(type, member) == (offset))
/* A program need not zero padding, so a later member that took its place would read rubbish. */
#define ENDS_WITH(type, member) \
  CHECK(offsetof(type, member) + sizeof(((type*)NULL)->member) == sizeof(type))

/* The last member of each struct, as it was released. One that was put before it would move it. */
static void released_members_stay_where_they_were(void) {
  AT(colstash_control, context, 16);
  AT(colstash_dataset_options, control, 24);
  AT(colstash_memory_options, free_context, 56);
  AT(colstash_recipe, schema, 40);
  AT(colstash_scan_options, as, 40);
  AT(colstash_stage_options, control, 32);
  AT(colstash_store_options, warning_context, 64);
  AT(colstash_writer_options, chunk_bytes, 24);
}

static void no_options_end_in_padding(void) {
  ENDS_WITH(colstash_control, context);
  ENDS_WITH(colstash_dataset_options, control);
  ENDS_WITH(colstash_directory, warn);
  ENDS_WITH(colstash_file, trusted);
  ENDS_WITH(colstash_memory_options, free_context);
  ENDS_WITH(colstash_recipe, schema);
  ENDS_WITH(colstash_scan_options, limit);
  ENDS_WITH(colstash_stage_options, input_count);
  ENDS_WITH(colstash_store_options, warning_context);
  ENDS_WITH(colstash_writer_options, chunk_bytes);
}

static void what_follows_an_older_struct_is_not_read(void) {
  const size_t released_size = offsetof(colstash_scan_options, flags);
  colstash_scan_options options;
  memset(&options, 0xff, sizeof options);
  memset(&options, 0, released_size);
  options.struct_size = released_size;
  colstash_block* block = row_block(0, 7);
  colstash_scan* scan = NULL;
  OK(colstash_block_scan(block, &options, &scan));
  check_scan(scan, 0, 7);

  options.struct_size = sizeof options;
  FAILS(colstash_block_scan(block, &options, &scan), COLSTASH_UNSUPPORTED, "newer");
  colstash_block_free(block);
}

void test_growth(void) {
  released_members_stay_where_they_were();
  no_options_end_in_padding();
  what_follows_an_older_struct_is_not_read();
}
