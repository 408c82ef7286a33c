find_package(GTest REQUIRED)

# One program for each directory, named like serde_arrow_test and linked against one layer, or
# against the public library if that is "public". Further arguments are more libraries.
function(colstash_test directory layer)
  file(GLOB sources CONFIGURE_DEPENDS ${directory}/*.cc)
  if(NOT sources)
    return()
  endif()
  string(REPLACE "/" "_" name ${directory}_test)
  add_executable(${name} ${sources})
  target_include_directories(${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  string(REPLACE colstash_public colstash::colstash library colstash_${layer})
  target_link_libraries(${name} PRIVATE ${library} ${ARGN} GTest::gmock GTest::gtest_main)
  # The library is what needs to be fast; optimising the tests would triple their build time.
  target_compile_options(${name} PRIVATE -O0)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES LABELS ${layer})
endfunction()

colstash_test(memory memory $<TARGET_NAME_IF_EXISTS:colstash::jemalloc>)
colstash_test(serde/encodings/numbers encodings)
colstash_test(serde/encodings/strings encodings)
colstash_test(serde serde)
colstash_test(serde/arrow serde)
colstash_test(serde/records serde)
colstash_test(blockstore blockstore)
colstash_test(blockstore/disk blockstore)
colstash_test(blockstore/checkpoint blockstore)

# A directory with a CMakeLists.txt of its own tests something other than a layer.
file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH directory)
  add_subdirectory(${directory})
endforeach()
