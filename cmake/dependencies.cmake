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

# colstash_compressor(NAME WHAT) makes the target colstash::NAME for libNAME.
macro(colstash_compressor name what)
  string(TOUPPER COLSTASH_${name} colstash_found)
  find_library(${colstash_found}_LIBRARY ${name})
  find_library(${colstash_found}_ARCHIVE lib${name}.a)
  colstash_require(${colstash_found}_LIBRARY ${what} lib${name}-dev)
  if(${colstash_found}_LIBRARY AND NOT TARGET colstash::${name})
    # The property is that of the target being linked: see self_contained.cmake.
    add_library(colstash::${name} INTERFACE IMPORTED GLOBAL)
    target_link_libraries(colstash::${name} INTERFACE
      "$<IF:$<BOOL:$<TARGET_PROPERTY:${colstash_found}_STATIC>>,${${colstash_found}_ARCHIVE},${${colstash_found}_LIBRARY}>")
  endif()
endmacro()

colstash_compressor(lz4 LZ4)
colstash_compressor(zstd Zstandard)

# Linking colstash::jemalloc too makes make_allocator("jemalloc") work. It also exports malloc and
# operator new, and the first library listed supplies those, so the usual ones are listed before it.
find_library(COLSTASH_JEMALLOC_LIBRARY libjemalloc.so.2)
if(COLSTASH_JEMALLOC_LIBRARY AND NOT TARGET colstash::jemalloc)
  add_library(colstash::jemalloc INTERFACE IMPORTED GLOBAL)
  target_link_libraries(colstash::jemalloc INTERFACE
    "-Wl,--push-state,--no-as-needed,-l:libstdc++.so.6,-l:libc.so.6,${COLSTASH_JEMALLOC_LIBRARY},--pop-state")
endif()
