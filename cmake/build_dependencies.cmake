# What this build needs. All that is missing is named at once, each with its package.
include(${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake)

# Of Highway and xxHash, only the headers are used.
find_path(COLSTASH_HWY_INCLUDE hwy/highway.h)
find_path(COLSTASH_LZ4_INCLUDE lz4.h)
find_path(COLSTASH_XXHASH_INCLUDE xxhash.h)
find_path(COLSTASH_ZSTD_INCLUDE zstd.h)
colstash_require(COLSTASH_HWY_INCLUDE "Highway's headers" libhwy-dev)
colstash_require(COLSTASH_LZ4_INCLUDE "LZ4's headers" liblz4-dev)
colstash_require(COLSTASH_XXHASH_INCLUDE "xxHash's headers" libxxhash-dev)
colstash_require(COLSTASH_ZSTD_INCLUDE "Zstandard's headers" libzstd-dev)

if(COLSTASH_TOOLS OR COLSTASH_BENCHMARKS)
  find_package(CLI11 QUIET)
  find_package(fmt QUIET)
  colstash_require(CLI11_FOUND "CLI11 for its programs" libcli11-dev)
  colstash_require(fmt_FOUND "fmt for its programs" libfmt-dev)
endif()
if(COLSTASH_BENCHMARKS OR BUILD_TESTING)
  find_package(nlohmann_json QUIET)
  colstash_require(nlohmann_json_FOUND "nlohmann-json for its benchmarks and tests"
                   nlohmann-json3-dev)
endif()
if(COLSTASH_BENCHMARKS)
  find_package(cereal QUIET)
  colstash_require(cereal_FOUND "cereal for its benchmarks" libcereal-dev)
endif()
if(BUILD_TESTING)
  find_package(GTest QUIET)
  colstash_require(GTest_FOUND "GoogleTest unless BUILD_TESTING is OFF"
                   "libgtest-dev and libgmock-dev")
endif()
if(COLSTASH_PYTHON)
  find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
  colstash_require(Python_FOUND "the headers of Python 3.10 or later" python3-dev)
endif()

if(COLSTASH_MISSING)
  message(FATAL_ERROR "${COLSTASH_MISSING}")
endif()

add_library(colstash_headers INTERFACE)
target_include_directories(colstash_headers SYSTEM INTERFACE ${COLSTASH_HWY_INCLUDE}
                           ${COLSTASH_LZ4_INCLUDE} ${COLSTASH_XXHASH_INCLUDE} ${COLSTASH_ZSTD_INCLUDE})
