/* The version of colstash, for C and C++. */
#pragma once

#include "colstash/export.h"

/** That of these headers. CMake, the wheel and the jar all read it from this line. */
#define COLSTASH_VERSION "0.1.0"

#ifdef __cplusplus
extern "C" {
#endif

/** That of the library which the program is running with. */
COLSTASH_API const char* colstash_version(void);

#ifdef __cplusplus
}
#endif
