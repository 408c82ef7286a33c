# Uses colstash from a project outside the tree. A sanitized library needs a sanitized program.
if(COLSTASH_SANITIZE OR NOT COLSTASH_INSTALL)
  return()
endif()

foreach(way installed subdirectory)
  add_test(NAME package_${way}
           COMMAND ${CMAKE_COMMAND} -DWAY=${way} -DSOURCE=${PROJECT_SOURCE_DIR}
                   -DBUILD=${PROJECT_BINARY_DIR} -DCOMPILER=${CMAKE_CXX_COMPILER}
                   -DGENERATOR=${CMAKE_GENERATOR} -DTOOLS=${COLSTASH_TOOLS}
                   -P ${CMAKE_CURRENT_SOURCE_DIR}/consume.cmake)
endforeach()

# So that clang-tidy knows how to read it.
add_library(package_consumer OBJECT EXCLUDE_FROM_ALL consumer/main.cc)
target_link_libraries(package_consumer PRIVATE colstash::colstash)
