# Each file is a program, and a test that passes if it exits with 0. One that needs arguments for
# that sets <name>_arguments here.
set(word_count_arguments ${CMAKE_CURRENT_BINARY_DIR}/checkpoints ${CMAKE_CURRENT_LIST_FILE})

file(GLOB sources CONFIGURE_DEPENDS *.cc *.c)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE colstash::colstash)
  if(BUILD_TESTING)
    add_test(NAME example_${name} COMMAND ${name} ${${name}_arguments})
  endif()
endforeach()
