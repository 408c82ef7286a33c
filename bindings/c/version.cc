#include "colstash/version.h"

const char* colstash_version(void) {
  return COLSTASH_VERSION;
}
