/* Saved datasets, for hosts that reach files through a file system of their own. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "colstash/arrow_abi.h"
#include "colstash/c/block.h"
#include "colstash/c/status.h"
#include "colstash/export.h"

#ifdef __cplusplus
extern "C" {
#endif

/** The manifest's name in a saved dataset's directory. */
#define COLSTASH_MANIFEST_NAME "manifest"

/** One partition's file. */
typedef struct colstash_saved_block {
  char file[256]; /**< A name in the dataset's directory, never a path. */
  uint64_t rows;
  uint64_t bytes;
  uint64_t checksum;
} colstash_saved_block;

/** Streams a partition's block to `sink`, and describes what it wrote. Write it under a temporary
 * name, and rename it to `saved->file`. Then colstash_directory_save() writes the manifest. */
COLSTASH_API colstash_status colstash_saved_block_write(const colstash_block* block,
                                                        size_t partition, colstash_sink sink,
                                                        void* context, colstash_saved_block* saved);
/** Fails with COLSTASH_CORRUPT unless `block` is what `saved` says. Uses only its footer. */
COLSTASH_API colstash_status colstash_saved_block_check(const colstash_block* block,
                                                        const colstash_saved_block* saved);

/** `schema` is the one that the blocks were written with, and `blocks` are by partition. */
COLSTASH_API colstash_status colstash_manifest_write(const struct ArrowSchema* schema,
                                                     const colstash_saved_block* blocks,
                                                     size_t block_count, colstash_sink sink,
                                                     void* context);

/** Any status but COLSTASH_OK ends the listing. */
typedef colstash_status (*colstash_saved_block_visitor)(void* context, size_t partition,
                                                        const colstash_saved_block* saved);

/** Checks the whole of a manifest, and then visits its blocks in order. */
COLSTASH_API colstash_status colstash_manifest_read(const void* bytes, size_t size,
                                                    colstash_saved_block_visitor visit,
                                                    void* context, struct ArrowSchema* schema);

/** `modified` is in milliseconds, by the directory's own clock. */
typedef colstash_status (*colstash_file_visitor)(void* context, const char* name, bool is_file,
                                                 int64_t modified);

/** A directory that the host reaches for colstash. It needs no lock and no atomic rename, but must
 * list and read what was last written. The callbacks run on the calling thread. */
typedef struct colstash_directory {
  size_t struct_size;
  const char* path; /**< For messages. */
  void* context;
  /** A directory that does not exist is empty. */
  colstash_status (*list)(void* context, colstash_file_visitor visit, void* visit_context);
  /** Returns COLSTASH_NOT_FOUND if there is no such file. */
  colstash_status (*read)(void* context, const char* name, colstash_sink sink, void* sink_context);
  /** Makes a durable file, and the directory if need be. */
  colstash_status (*write)(void* context, const char* name, const void* bytes, size_t size);
  /** May remove `to` first. `from` must stay until `to` is whole. */
  colstash_status (*replace)(void* context, const char* from, const char* to);
  /** Succeeds if the file is gone already. */
  colstash_status (*remove)(void* context, const char* name);
  /** Hears of files that could not be cleared up. May be NULL. */
  void (*warn)(void* context, const char* message);
} colstash_directory;

/** Writes the block files, on any machines, under names from colstash_saved_block_name(). Then
 * gives `sink` what colstash_manifest_write() makes of them. */
typedef colstash_status (*colstash_blocks_writer)(void* context, uint32_t save, colstash_sink sink,
                                                  void* sink_context);

/** Replaces the directory's dataset. A crash leaves the old one or the new one, and of two saves at
 * once, one wins whole. With a NULL `write_blocks` it only checks that the directory would do. */
COLSTASH_API colstash_status colstash_directory_save(const colstash_directory* directory,
                                                     colstash_blocks_writer write_blocks,
                                                     void* context);
/** Adds the blocks to the end of the directory's dataset, or makes one of them. It adds all or
 * none, and appends that run at once keep each other's rows. The types widen, but only where no
 * value can be lost: otherwise it fails with COLSTASH_TYPE_MISMATCH. */
COLSTASH_API colstash_status colstash_directory_append(const colstash_directory* directory,
                                                       colstash_blocks_writer write_blocks,
                                                       void* context);
/** Like colstash_directory_save(), but fails with COLSTASH_ALREADY_EXISTS if there is a dataset
 * once the blocks are written. */
COLSTASH_API colstash_status colstash_directory_create(const colstash_directory* directory,
                                                       colstash_blocks_writer write_blocks,
                                                       void* context);
/** Sets `saved->file` to a new name. `position` only makes a listing easier to read. */
COLSTASH_API colstash_status colstash_saved_block_name(uint32_t save, size_t position,
                                                       colstash_saved_block* saved);
/** Gives `sink` the manifest of the directory's dataset, or nothing if it has none. */
COLSTASH_API colstash_status colstash_directory_manifest(const colstash_directory* directory,
                                                         colstash_sink sink, void* context);

#ifdef __cplusplus
}
#endif
