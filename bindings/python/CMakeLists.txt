execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
# It is source code, so a cross build takes the host's too.
find_package(nanobind CONFIG REQUIRED NO_CMAKE_FIND_ROOT_PATH)

file(GLOB sources CONFIGURE_DEPENDS src/*.cc)
nanobind_add_module(_native NB_STATIC NB_SUPPRESS_WARNINGS ${sources})
target_compile_options(nanobind-static PRIVATE -w)
target_include_directories(_native PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(_native PRIVATE colstash::colstash)
colstash_self_contained(_native EXPORTS PyInit__native)

install(TARGETS _native LIBRARY DESTINATION colstash COMPONENT python EXCLUDE_FROM_ALL)

set(COLSTASH_JARS "" CACHE STRING "The directory of the Spark jars that the wheel is to hold")
if(COLSTASH_JARS)
  cmake_path(ABSOLUTE_PATH COLSTASH_JARS BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE directory)
  foreach(jar colstash-spark.jar colstash-spark-4.0.jar colstash-spark-3.5.jar)
    if(NOT EXISTS ${directory}/${jar})
      message(FATAL_ERROR "COLSTASH_JARS is ${directory}, which has no ${jar}. ./dev jar builds it.")
    endif()
    install(FILES ${directory}/${jar} DESTINATION colstash/spark/jars COMPONENT python EXCLUDE_FROM_ALL)
  endforeach()
endif()
