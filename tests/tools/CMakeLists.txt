if(NOT COLSTASH_TOOLS)
  return()
endif()

colstash_test(block_dump public nlohmann_json::nlohmann_json)
target_include_directories(block_dump_test PRIVATE ${PROJECT_SOURCE_DIR}/src)
colstash_runnable(block_dump block-dump)
target_compile_definitions(block_dump_test PRIVATE BLOCK_DUMP="${block_dump}"
                           GOLDEN="${PROJECT_SOURCE_DIR}/tests/golden")
add_dependencies(block_dump_test block-dump)
