# Sets COLSTASH_HWY_INCLUDE to Highway's headers: the system's, or else those of a pinned release.
set(highway_release 1.0.3)
set(highway_sha256 566fc77315878473d9a6bd815f7de78c73734acdcb745c3dde8579560ac5440e)
set(COLSTASH_HIGHWAY_URL https://github.com/google/highway/archive/refs/tags/${highway_release}.tar.gz
    CACHE STRING "Where COLSTASH_FETCH_HIGHWAY gets Highway ${highway_release}")

# Unpacks the release's headers under a directory, unless they are there.
function(colstash_fetch_highway directory)
  if(EXISTS ${directory}/hwy/highway.h)
    return()
  endif()
  message(NOTICE "This system has no suitable Highway. Getting ${COLSTASH_HIGHWAY_URL}")
  set(scratch ${directory}.partial)
  file(REMOVE_RECURSE ${scratch} ${directory})
  file(DOWNLOAD ${COLSTASH_HIGHWAY_URL} ${scratch}/archive.tar.gz STATUS status TLS_VERIFY ON
       INACTIVITY_TIMEOUT 60)
  list(POP_FRONT status failed)
  if(failed)
    message(FATAL_ERROR "Cannot get ${COLSTASH_HIGHWAY_URL}: ${status}. Install Highway "
                        "${highway_release}, or name a copy of that archive in COLSTASH_HIGHWAY_URL.")
  endif()
  file(SHA256 ${scratch}/archive.tar.gz sha256)
  if(NOT sha256 STREQUAL highway_sha256)
    message(FATAL_ERROR "${COLSTASH_HIGHWAY_URL} is not Highway ${highway_release}: its SHA-256 is "
                        "${sha256}, and should be ${highway_sha256}.")
  endif()
  file(ARCHIVE_EXTRACT INPUT ${scratch}/archive.tar.gz DESTINATION ${scratch})
  file(RENAME ${scratch}/highway-${highway_release} ${directory})
  file(REMOVE_RECURSE ${scratch})
endfunction()

find_path(COLSTASH_HWY_INCLUDE hwy/highway.h)
colstash_header_version(highway_version "HWY_(MAJOR|MINOR|PATCH)"
                        ${COLSTASH_HWY_INCLUDE}/hwy/highway.h ${COLSTASH_HWY_INCLUDE}/hwy/base.h)
if(COLSTASH_FETCH_HIGHWAY AND (NOT highway_version OR highway_version VERSION_LESS highway_release))
  set(COLSTASH_HWY_INCLUDE ${PROJECT_BINARY_DIR}/highway-${highway_release})
  colstash_fetch_highway(${COLSTASH_HWY_INCLUDE})
else()
  colstash_require(COLSTASH_HWY_INCLUDE "Highway's headers" libhwy-dev)
  colstash_require_version(Highway ${highway_release} "${highway_version}" ${COLSTASH_HWY_INCLUDE}/hwy
                           "With -DCOLSTASH_FETCH_HIGHWAY=ON the build downloads one")
endif()
