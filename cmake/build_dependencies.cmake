# What this build needs. All that is missing or too old is named at once, with how to get it.
include(${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/versions.cmake)

set(choose_compiler "name it in CXX in a new build directory")
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  colstash_require_version(GCC 11 ${CMAKE_CXX_COMPILER_VERSION} ${CMAKE_CXX_COMPILER}
    "Install a later one (g++-12 on Debian and Ubuntu, gcc-toolset-12 on RHEL), and ${choose_compiler}")
elseif(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  # Earlier ones cannot compile libstdc++'s ranges.
  colstash_require_version(Clang 16 ${CMAKE_CXX_COMPILER_VERSION} ${CMAKE_CXX_COMPILER}
    "Install GCC or a later Clang (clang-19 on Debian and Ubuntu), and ${choose_compiler}")
endif()

# Of Highway and xxHash, only the headers are used.
include(${CMAKE_CURRENT_LIST_DIR}/highway.cmake)
colstash_find_header(lz4 LZ4 1.8.0 liblz4-dev)
# Earlier ones compute another XXH3, so their files' checksums would be wrong everywhere else.
colstash_find_header(xxhash xxHash 0.8.0 libxxhash-dev)

if(COLSTASH_TOOLS OR COLSTASH_BENCHMARKS)
  colstash_find_package(CLI11 2.1 "CLI11 for its programs" libcli11-dev)
  colstash_find_package(fmt 8.1 "fmt for its programs" libfmt-dev)
endif()
if(COLSTASH_BENCHMARKS OR BUILD_TESTING)
  colstash_find_package(nlohmann_json 3.10 "nlohmann-json for its benchmarks and tests"
                        nlohmann-json3-dev)
endif()
if(COLSTASH_BENCHMARKS)
  colstash_find_package(cereal 1.3.1 "cereal for its benchmarks" libcereal-dev)
endif()
if(BUILD_TESTING)
  colstash_find_package(GTest 1.11 "GoogleTest unless BUILD_TESTING is OFF"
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
                           ${COLSTASH_LZ4_INCLUDE} ${COLSTASH_XXHASH_INCLUDE})
