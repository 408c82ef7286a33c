add_executable(allocators_bench allocators_bench.cc)
target_link_libraries(allocators_bench PRIVATE colstash::colstash
                                               $<TARGET_NAME_IF_EXISTS:colstash::jemalloc>)
