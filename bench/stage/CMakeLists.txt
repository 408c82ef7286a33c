add_executable(stage_bench stage_bench.cc)
target_link_libraries(stage_bench PRIVATE colstash::colstash)
