add_executable(budget_bench budget_bench.cc pressure.cc scaling.cc)
target_link_libraries(budget_bench PRIVATE colstash::colstash
                                           $<TARGET_NAME_IF_EXISTS:colstash::jemalloc>)
