# The native half of the Spark adapter. It is written to jar/ in the build directory, under the name
# that it has inside the jar.
find_package(Java 17 REQUIRED COMPONENTS Development)
get_filename_component(javac ${Java_JAVAC_EXECUTABLE} REALPATH)
cmake_path(APPEND javac .. .. include OUTPUT_VARIABLE jdk_headers)
cmake_path(NORMAL_PATH jdk_headers)

file(GLOB sources CONFIGURE_DEPENDS src/main/cpp/*.cc)
add_library(colstash_jni MODULE ${sources})
# FindJNI would also ask for the windowing library, which a headless JDK lacks.
target_include_directories(colstash_jni SYSTEM PRIVATE ${jdk_headers} ${jdk_headers}/linux)
target_include_directories(colstash_jni PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/bindings)
target_link_libraries(colstash_jni PRIVATE colstash::colstash)
colstash_self_contained(colstash_jni EXPORTS "Java_*")
set_target_properties(colstash_jni PROPERTIES LIBRARY_OUTPUT_DIRECTORY
                      ${PROJECT_BINARY_DIR}/jar/colstash/spark/native/linux-${CMAKE_SYSTEM_PROCESSOR})
