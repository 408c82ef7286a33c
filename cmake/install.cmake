# The library, its headers, and the package that find_package(colstash) reads.
include(CMakePackageConfigHelpers)
set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/colstash)

install(TARGETS colstash EXPORT colstash-targets)
install(DIRECTORY include/colstash TYPE INCLUDE)
install(EXPORT colstash-targets NAMESPACE colstash:: DESTINATION ${package_directory})

write_basic_package_version_file(colstash-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/colstash-config.cmake cmake/dependencies.cmake
              ${PROJECT_BINARY_DIR}/colstash-config-version.cmake
        DESTINATION ${package_directory})
