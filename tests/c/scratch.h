/* Temporary directories, for the C tests. */
#pragma once

#include <stdbool.h>

enum { kPathSize = 4096 };

typedef struct scratch_directory {
  char path[kPathSize];
} scratch_directory;

scratch_directory make_scratch(void);
/** With all that is in it. */
void remove_scratch(const scratch_directory* scratch);
bool exists(const char* path);
