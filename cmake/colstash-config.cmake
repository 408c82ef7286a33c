# Read by find_package(colstash). Defines colstash::colstash, colstash::shared,
# colstash_self_contained() and, where jemalloc is installed, colstash::jemalloc.
include(${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake)
if(COLSTASH_MISSING)
  set(colstash_FOUND FALSE)
  set(colstash_NOT_FOUND_MESSAGE "${COLSTASH_MISSING}")
  return()
endif()
include(${CMAKE_CURRENT_LIST_DIR}/colstash-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/self_contained.cmake)
