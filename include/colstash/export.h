/* Which symbols the shared library exports. Everything else is compiled hidden. */
#pragma once

#define COLSTASH_API __attribute__((visibility("default")))
/* For a private class inside an exported one. */
#define COLSTASH_HIDDEN __attribute__((visibility("hidden")))
