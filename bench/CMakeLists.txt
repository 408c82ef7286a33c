# Each directory with a CMakeLists.txt is a benchmark. Programs are built into bin/, and
# `./dev bench` runs persist-count and every one there that is named *_bench, with no arguments.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Optional: a directory that uses it checks for the target benchmark::benchmark.
find_package(benchmark QUIET)

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH directory)
  add_subdirectory(${directory})
endforeach()
