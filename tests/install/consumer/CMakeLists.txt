cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

if(COLSTASH_SOURCE)
  add_subdirectory(${COLSTASH_SOURCE} colstash)
else()
  find_package(colstash 0.1 REQUIRED)
endif()

add_library(main OBJECT main.cc)
target_link_libraries(main PUBLIC colstash::colstash)

add_executable(app)
target_link_libraries(app PRIVATE main)
if(TARGET colstash::jemalloc)
  add_executable(app_with_jemalloc)
  target_link_libraries(app_with_jemalloc PRIVATE main colstash::jemalloc)
endif()
