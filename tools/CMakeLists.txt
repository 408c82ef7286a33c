set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

file(GLOB sources CONFIGURE_DEPENDS block_dump/*.cc)
add_executable(block-dump ${sources})
target_link_libraries(block-dump PRIVATE colstash::colstash CLI11::CLI11 fmt::fmt-header-only)
# Optimising the argument parser would take longer than building all the rest.
set_source_files_properties(block_dump/options.cc PROPERTIES COMPILE_OPTIONS -O0)
if(COLSTASH_INSTALL)
  install(TARGETS block-dump)
endif()
if(SKBUILD)
  colstash_self_contained(block-dump)
  install(TARGETS block-dump DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python EXCLUDE_FROM_ALL)
endif()
