#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"

void check(bool holds, const char* condition, const char* file, int line) {
  if (!holds) {
    fprintf(stderr, "%s:%d: failed: %s\nlast error: %s\n", file, line, condition,
            colstash_last_error());
    _Exit(EXIT_FAILURE);
  }
}

bool last_error_has(const char* words) {
  return strstr(colstash_last_error(), words) != NULL;
}

int main(void) {
  test_blocks();
  test_files();
  test_store();
  test_datasets();
  test_jobs();
  test_directories();
  test_growth();
  puts("passed");
  return EXIT_SUCCESS;
}
