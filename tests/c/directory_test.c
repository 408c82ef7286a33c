/* Saving through the host's own files. Spark's tests add crashes, and saves that run at once. */
#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "fixtures.h"

enum { kMostFiles = 8 };

/* A file with an empty name is a free place. */
static struct host_file {
  char name[256];
  byte_buffer content;
} files[kMostFiles];

static struct host_file* find_file(const char* name) {
  for (int index = 0; index < kMostFiles; ++index) {
    if (strcmp(files[index].name, name) == 0) {
      return &files[index];
    }
  }
  return NULL;
}

static int file_count(void) {
  int count = 0;
  for (int index = 0; index < kMostFiles; ++index) {
    count += files[index].name[0] != '\0';
  }
  return count;
}

static colstash_status list_files(void* context, colstash_file_visitor visit, void* visit_context) {
  (void)context;
  for (int index = 0; index < kMostFiles; ++index) {
    if (files[index].name[0] != '\0') {
      OK(visit(visit_context, files[index].name, true, 0));
    }
  }
  return COLSTASH_OK;
}

static colstash_status read_file(void* context, const char* name, colstash_sink sink, void* to) {
  (void)context;
  const struct host_file* file = find_file(name);
  return file == NULL ? COLSTASH_NOT_FOUND : sink(to, file->content.data, file->content.size);
}

static colstash_status write_file(void* context, const char* name, const void* bytes, size_t size) {
  (void)context;
  struct host_file* file = find_file("");
  strcpy(file->name, name);
  return size == 0 ? COLSTASH_OK : write_bytes(&file->content, bytes, size);
}

static colstash_status remove_file(void* context, const char* name) {
  (void)context;
  struct host_file* file = find_file(name);
  if (file != NULL) {
    free(file->content.data);
    memset(file, 0, sizeof *file);
  }
  return COLSTASH_OK;
}

static colstash_status replace_file(void* context, const char* from, const char* to) {
  OK(remove_file(context, to));
  strcpy(find_file(from)->name, to);
  return COLSTASH_OK;
}

/* Its context is the number of rows. With none, it fails once it has written its block. */
static colstash_status write_block(void* context, uint32_t save, colstash_sink sink, void* to) {
  const int64_t rows = *(const int64_t*)context;
  colstash_block* block = row_block(0, rows);
  struct host_file* file = find_file("");
  colstash_saved_block saved;
  OK(colstash_saved_block_write(block, 0, write_bytes, &file->content, &saved));
  colstash_block_free(block);
  OK(colstash_saved_block_name(save, 0, &saved));
  strcpy(file->name, saved.file);
  return rows == 0 ? colstash_fail(COLSTASH_IO, "a worker died")
                   : colstash_manifest_write(row_schema(), &saved, 1, sink, to);
}

/* Keeps the last block, with the rows of them all. */
static colstash_status note_block(void* context, size_t partition,
                                  const colstash_saved_block* saved) {
  colstash_saved_block* last = context;
  const uint64_t before = last->rows;
  CHECK((partition == 0) == (before == 0) && find_file(saved->file)->content.size == saved->bytes);
  *last = *saved;
  last->rows += before;
  return COLSTASH_OK;
}

static colstash_saved_block current_block(const colstash_directory* directory) {
  colstash_saved_block saved = {.rows = 0};
  byte_buffer manifest = {0};
  OK(colstash_directory_manifest(directory, write_bytes, &manifest));
  if (manifest.size != 0) {
    struct ArrowSchema schema;
    OK(colstash_manifest_read(manifest.data, manifest.size, note_block, &saved, &schema));
    schema.release(&schema);
  }
  free(manifest.data);
  return saved;
}

void test_directories(void) {
  const colstash_directory directory = {.struct_size = sizeof directory,
                                        .path = "bucket/rows",
                                        .list = list_files,
                                        .read = read_file,
                                        .write = write_file,
                                        .replace = replace_file,
                                        .remove = remove_file};
  CHECK(current_block(&directory).rows == 0);
  for (int64_t rows = 10; rows <= 20; rows += 10) {
    OK(colstash_directory_save(&directory, write_block, &rows));
    CHECK(current_block(&directory).rows == (uint64_t)rows && file_count() == 2);
  }
  int64_t none = 0;
  FAILS(colstash_directory_save(&directory, write_block, &none), COLSTASH_IO, "a worker died");
  CHECK(current_block(&directory).rows == 20 && file_count() == 2);

  /* What a local save has left for its readers is spared. */
  const char* const old = ".colstash-old-0123456789abcdef";
  const colstash_saved_block in_use = current_block(&directory);
  const byte_buffer manifest = find_file("manifest")->content;
  OK(write_file(NULL, old, manifest.data, manifest.size));
  int64_t more = 30;
  OK(colstash_directory_save(&directory, write_block, &more));
  CHECK(current_block(&directory).rows == 30 && find_file(in_use.file) && file_count() == 4);
  OK(directory.remove(NULL, old));
  OK(colstash_directory_save(&directory, write_block, &more));
  CHECK(file_count() == 2);

  int64_t added = 5;
  FAILS(colstash_directory_create(&directory, write_block, &added), COLSTASH_ALREADY_EXISTS,
        "already holds a dataset");
  FAILS(colstash_directory_append(&directory, write_block, &none), COLSTASH_IO, "a worker died");
  FAILS(colstash_directory_append(&directory, NULL, NULL), COLSTASH_INVALID_ARGUMENT,
        "write_blocks");
  CHECK(current_block(&directory).rows == 30 && file_count() == 2);
  OK(colstash_directory_append(&directory, write_block, &added));
  CHECK(current_block(&directory).rows == 35 && file_count() == 3);
  OK(directory.remove(NULL, "manifest"));
  OK(colstash_directory_create(&directory, write_block, &added));
  CHECK(current_block(&directory).rows == 5 && file_count() == 2);

  OK(colstash_directory_save(&directory, NULL, NULL));
  OK(write_file(NULL, ".colstash-lineage", NULL, 0));
  FAILS(colstash_directory_save(&directory, NULL, NULL), COLSTASH_ALREADY_EXISTS, "lineage");
  OK(directory.remove(NULL, ".colstash-lineage"));
  OK(write_file(NULL, "notes.txt", NULL, 0));
  FAILS(colstash_directory_save(&directory, NULL, NULL), COLSTASH_ALREADY_EXISTS, "notes.txt");
  for (int index = 0; index < kMostFiles; ++index) {
    free(files[index].content.data);
  }
}
