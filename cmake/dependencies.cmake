# What the static library links, found in the same way by this build and by the installed package.
# Sets COLSTASH_MISSING to a message if something is absent.
set(COLSTASH_MISSING "")
find_package(Threads REQUIRED)

# colstash_require(FOUND WHAT PACKAGE) adds to that message unless the variable FOUND is true.
macro(colstash_require found what package)
  if(NOT ${found})
    string(APPEND COLSTASH_MISSING "colstash needs ${what} (${package} on Debian and Ubuntu).\n")
  endif()
endmacro()

find_library(COLSTASH_LZ4_LIBRARY lz4)
find_library(COLSTASH_LZ4_ARCHIVE liblz4.a)
colstash_require(COLSTASH_LZ4_LIBRARY LZ4 liblz4-dev)
if(COLSTASH_LZ4_LIBRARY AND NOT TARGET colstash::lz4)
  # The property is that of the target being linked: see self_contained.cmake.
  add_library(colstash::lz4 INTERFACE IMPORTED GLOBAL)
  target_link_libraries(colstash::lz4 INTERFACE
    "$<IF:$<BOOL:$<TARGET_PROPERTY:COLSTASH_STATIC_LZ4>>,${COLSTASH_LZ4_ARCHIVE},${COLSTASH_LZ4_LIBRARY}>")
endif()

# Linking colstash::jemalloc too makes make_allocator("jemalloc") work. It also exports malloc and
# operator new, and the first library listed supplies those, so the usual ones are listed before it.
find_library(COLSTASH_JEMALLOC_LIBRARY libjemalloc.so.2)
if(COLSTASH_JEMALLOC_LIBRARY AND NOT TARGET colstash::jemalloc)
  add_library(colstash::jemalloc INTERFACE IMPORTED GLOBAL)
  target_link_libraries(colstash::jemalloc INTERFACE
    "-Wl,--push-state,--no-as-needed,-l:libstdc++.so.6,-l:libc.so.6,${COLSTASH_JEMALLOC_LIBRARY},--pop-state")
endif()
