# Tests of C++ types that need a compiler, or two programs.
if(CMAKE_CROSSCOMPILING)
  set(COLSTASH_OTHER_CXX "" CACHE FILEPATH "Another compiler for the same target")
elseif(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  find_program(COLSTASH_OTHER_CXX NAMES clang++-19 clang++)
else()
  find_program(COLSTASH_OTHER_CXX NAMES g++)
endif()

function(colstash_refusal_test name compiler)
  if(COLSTASH_SANITIZE)
    return()  # It links and runs nothing, so it would only repeat the plain build's.
  endif()
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -DCOMPILER=${compiler}
           -DINCLUDE=${PROJECT_SOURCE_DIR}/include -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/unstorable.cc
           -P ${CMAKE_CURRENT_SOURCE_DIR}/check_refusals.cmake)
endfunction()

colstash_refusal_test(unstorable_types_name_their_field ${CMAKE_CXX_COMPILER})
add_executable(write_block write_block.cc)

if(COLSTASH_OTHER_CXX)
  colstash_refusal_test(unstorable_types_name_their_field_with_other_compiler ${COLSTASH_OTHER_CXX})
  add_custom_command(OUTPUT read_block.o DEPENDS read_block.cc DEPFILE read_block.d
    COMMAND ${COLSTASH_OTHER_CXX} -std=c++20 -fPIC -I${PROJECT_SOURCE_DIR}/include -MD -MF read_block.d
            -c ${CMAKE_CURRENT_SOURCE_DIR}/read_block.cc -o ${CMAKE_CURRENT_BINARY_DIR}/read_block.o)
  add_executable(read_block ${CMAKE_CURRENT_BINARY_DIR}/read_block.o)
  set_target_properties(read_block PROPERTIES LINKER_LANGUAGE CXX)
else()
  message(STATUS "Only one compiler was found, so both ends of the block exchange test use it")
  add_executable(read_block read_block.cc)
endif()

foreach(program write_block read_block)
  target_link_libraries(${program} PRIVATE colstash_serde)
  target_compile_options(${program} PRIVATE -O0)
  colstash_runnable(${program} ${program})
endforeach()
add_test(NAME block_reads_in_another_program
         COMMAND sh -c "\"$0\" | \"$1\"" ${write_block} ${read_block})
