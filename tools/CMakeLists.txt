set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_package(CLI11 QUIET)
find_package(fmt QUIET)
if(NOT CLI11_FOUND OR NOT fmt_FOUND)
  message(FATAL_ERROR "block-dump needs CLI11 and fmt (libcli11-dev and libfmt-dev on Debian and "
                      "Ubuntu). To build without it, pass -DCOLSTASH_TOOLS=OFF.")
endif()

file(GLOB sources CONFIGURE_DEPENDS block_dump/*.cc)
add_executable(block-dump ${sources})
target_link_libraries(block-dump PRIVATE colstash::colstash CLI11::CLI11 fmt::fmt)
# Optimising the argument parser would take longer than building all the rest.
set_source_files_properties(block_dump/options.cc PROPERTIES COMPILE_OPTIONS -O0)
if(COLSTASH_INSTALL)
  install(TARGETS block-dump)
endif()
