# The programs that are worth running under ThreadSanitizer. Their tests have the label "threaded".
add_custom_target(threaded_tests)

if(COLSTASH_PRECOMPILE)
  # A program, since a precompiled header suits only code that has the same flags.
  file(CONFIGURE OUTPUT precompiled_headers.cc CONTENT "")
  add_executable(precompiled_headers ${CMAKE_CURRENT_BINARY_DIR}/precompiled_headers.cc)
  target_link_libraries(precompiled_headers PRIVATE GTest::gmock GTest::gtest_main)
  target_compile_options(precompiled_headers PRIVATE -O0)
  target_precompile_headers(precompiled_headers PRIVATE <gtest/gtest.h> <chrono> <filesystem>
                            <fstream> <mutex> <random> <ranges> <span> <thread> <variant>)
endif()

# Sets a variable to what a test starts in order to run a target. In a cross build that is a script,
# which runs it in the emulator.
function(colstash_runnable variable target)
  set(path $<TARGET_FILE:${target}>)
  if(CMAKE_CROSSCOMPILING_EMULATOR)
    list(JOIN CMAKE_CROSSCOMPILING_EMULATOR "' '" emulator)
    set(script ${PROJECT_BINARY_DIR}/emulated/${target})
    file(GENERATE OUTPUT ${script} CONTENT "#!/bin/sh\nexec '${emulator}' '${path}' \"$@\"\n"
         FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
    set(path ${script})
  endif()
  set(${variable} ${path} PARENT_SCOPE)
endfunction()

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
  set_tests_properties(${name} PROPERTIES TIMEOUT $<IF:$<BOOL:${CMAKE_CROSSCOMPILING}>,3600,900>)
  if(layer MATCHES "memory|blockstore")
    set_tests_properties(${name} PROPERTIES LABELS threaded)
    add_dependencies(threaded_tests ${name})
  endif()
  if(COLSTASH_PRECOMPILE)
    target_precompile_headers(${name} REUSE_FROM precompiled_headers)
  endif()
endfunction()

colstash_test(memory memory $<TARGET_NAME_IF_EXISTS:colstash::jemalloc>)
colstash_test(serde/encodings/numbers encodings)
colstash_test(serde/encodings/strings encodings)
colstash_test(serde serde)
colstash_test(serde/arrow serde)
colstash_test(serde/records serde)
add_subdirectory(serde/records/programs)
colstash_test(blockstore blockstore)
colstash_test(blockstore/disk blockstore)
colstash_test(blockstore/checkpoint blockstore)

# A directory with a CMakeLists.txt of its own tests something other than a layer.
file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH directory)
  add_subdirectory(${directory})
endforeach()
