# What the library links, found in the same way by this build and by the installed package.
# Sets COLSTASH_MISSING to a message if something is absent.
set(COLSTASH_MISSING "")
find_package(Threads REQUIRED)
find_package(PkgConfig QUIET)

macro(colstash_find prefix module package)
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(${prefix} QUIET IMPORTED_TARGET ${module})
    if(NOT ${prefix}_FOUND)
      string(APPEND COLSTASH_MISSING "colstash needs ${module} (${package} on Debian and Ubuntu).\n")
    endif()
  endif()
endmacro()

if(NOT PKG_CONFIG_FOUND)
  set(COLSTASH_MISSING "colstash needs pkg-config to find LZ4 and Highway.\n")
endif()
colstash_find(COLSTASH_LZ4 liblz4 liblz4-dev)
colstash_find(COLSTASH_HWY libhwy libhwy-dev)

# Linking colstash::jemalloc too makes make_allocator("jemalloc") work. It also exports malloc and
# operator new, and the first library listed supplies those, so the usual ones are listed before it.
find_library(COLSTASH_JEMALLOC_LIBRARY libjemalloc.so.2)
if(COLSTASH_JEMALLOC_LIBRARY AND NOT TARGET colstash::jemalloc)
  add_library(colstash::jemalloc INTERFACE IMPORTED GLOBAL)
  target_link_libraries(colstash::jemalloc INTERFACE
    "-Wl,--push-state,--no-as-needed,-l:libstdc++.so.6,-l:libc.so.6,${COLSTASH_JEMALLOC_LIBRARY},--pop-state")
endif()
