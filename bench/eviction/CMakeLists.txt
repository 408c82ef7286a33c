add_executable(eviction_bench eviction_bench.cc)
target_link_libraries(eviction_bench PRIVATE colstash::colstash)
