file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(persist-count ${sources})
target_link_libraries(persist-count PRIVATE colstash::colstash $<TARGET_NAME_IF_EXISTS:colstash::jemalloc>
                                            cereal::cereal CLI11::CLI11 fmt::fmt
                                            nlohmann_json::nlohmann_json)
if(COLSTASH_INSTALL)
  install(TARGETS persist-count)
endif()
