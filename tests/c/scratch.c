#define _XOPEN_SOURCE 700 /* NOLINT(bugprone-reserved-identifier): for mkdtemp and nftw */

#include "scratch.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "check.h"

scratch_directory make_scratch(void) {
  const char* temporary = getenv("TMPDIR");
  scratch_directory scratch;
  snprintf(scratch.path, sizeof scratch.path, "%s/colstash-c-XXXXXX",
           temporary ? temporary : "/tmp");
  CHECK(mkdtemp(scratch.path) != NULL);
  return scratch;
}

static int remove_entry(const char* path, const struct stat* status, int kind, struct FTW* walk) {
  (void)status;
  (void)kind;
  (void)walk;
  return remove(path);
}

void remove_scratch(const scratch_directory* scratch) {
  CHECK(nftw(scratch->path, remove_entry, 4, FTW_DEPTH | FTW_PHYS) == 0);
}

bool exists(const char* path) {
  return access(path, F_OK) == 0;
}
