# The checks that compile nothing of the library again; `./dev install-check` runs the others too.
# A sanitized library would need a sanitized program.
if(COLSTASH_INSTALL AND COLSTASH_TOOLS AND COLSTASH_BENCHMARKS AND NOT COLSTASH_SANITIZE)
  foreach(check find-package pkg-config host-flags missing-packages old-packages)
    add_test(NAME install_${check} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${check})
    set_tests_properties(install_${check} PROPERTIES
                         ENVIRONMENT "COLSTASH_BUILD=${PROJECT_BINARY_DIR};CXX=${CMAKE_CXX_COMPILER}")
  endforeach()
endif()

# So that clang-tidy knows how to read it.
add_library(install_consumer OBJECT EXCLUDE_FROM_ALL consumer/main.cc)
target_link_libraries(install_consumer PRIVATE colstash::colstash)
