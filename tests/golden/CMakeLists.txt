add_library(golden_support OBJECT ../serde/sample_blocks.cc)
target_include_directories(golden_support PUBLIC ..)
target_link_libraries(golden_support PUBLIC colstash_blockstore GTest::gtest)
target_compile_options(golden_support PUBLIC -O0)

add_executable(golden_test golden_test.cc format_page_test.cc)
target_link_libraries(golden_test PRIVATE golden_support GTest::gtest_main)
target_compile_definitions(golden_test PRIVATE PROJECT_ROOT="${PROJECT_SOURCE_DIR}")
add_test(NAME golden_test COMMAND golden_test --gtest_brief=1)

# Run by hand when an encoding or a format version is added: see docs/format.md.
add_executable(write_golden EXCLUDE_FROM_ALL write_golden.cc samples.cc ../serde/random_data.cc)
target_link_libraries(write_golden PRIVATE golden_support)
colstash_runnable(write_golden write_golden)  # for ./dev test more arm
