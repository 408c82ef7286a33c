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

# The README's example is compiled and run too.
if(BUILD_TESTING)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md)
  file(READ ${PROJECT_SOURCE_DIR}/README.md readme)
  string(REGEX MATCH "```cpp\n([^`]*)```" listing "${readme}")
  file(CONFIGURE OUTPUT readme.cc CONTENT "@CMAKE_MATCH_1@" @ONLY)
  add_executable(readme ${CMAKE_CURRENT_BINARY_DIR}/readme.cc)
  target_link_libraries(readme PRIVATE colstash::colstash)
  add_test(NAME example_readme COMMAND readme)
  set_tests_properties(example_readme PROPERTIES
                       PASS_REGULAR_EXPRESSION "^16000 people\nid-12345 is 45\n$")
endif()
