# Compiled as strict C99, which also proves that the headers are.
add_executable(c_test main.c block_test.c dataset_test.c directory_test.c file_test.c fixtures.c
               growth_test.c job_test.c scratch.c store_test.c)
set_target_properties(c_test PROPERTIES C_STANDARD 99 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF)
target_compile_options(c_test PRIVATE -pedantic)
target_link_libraries(c_test PRIVATE colstash::colstash)
add_test(NAME c_test COMMAND c_test)
set_tests_properties(c_test PROPERTIES LABELS public)
