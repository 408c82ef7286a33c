add_library(fuzz_target OBJECT block_fuzzer.cc repair.cc)
target_link_libraries(fuzz_target PUBLIC colstash_blockstore)

# Every build replays the corpus; only ./dev fuzz searches for new inputs.
add_executable(fuzz_replay_test replay_test.cc)
target_link_libraries(fuzz_replay_test PRIVATE fuzz_target GTest::gtest_main)
target_compile_definitions(fuzz_replay_test PRIVATE CORPUS="${CMAKE_CURRENT_SOURCE_DIR}/corpus")
add_test(NAME fuzz_replay_test COMMAND fuzz_replay_test --gtest_brief=1)

if(COLSTASH_FUZZ)
  add_executable(block_fuzzer)
  target_link_libraries(block_fuzzer PRIVATE fuzz_target -fsanitize=fuzzer)
endif()
