# The libraries, their headers, and what find_package and pkg-config read. It can all be moved.
include(CMakePackageConfigHelpers)
set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/colstash)

install(TARGETS colstash colstash_shared EXPORT colstash-targets)
install(DIRECTORY include/colstash TYPE INCLUDE)
install(FILES LICENSE NOTICE TYPE DOC)
install(EXPORT colstash-targets NAMESPACE colstash:: DESTINATION ${package_directory})

write_basic_package_version_file(colstash-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/colstash-config.cmake cmake/dependencies.cmake cmake/self_contained.cmake
              ${PROJECT_BINARY_DIR}/colstash-config-version.cmake
        DESTINATION ${package_directory})

file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
if(NOT CMAKE_SKIP_INSTALL_RPATH AND NOT CMAKE_SKIP_RPATH)
  # So that a program runs from a prefix which the loader does not search.
  set(rpath_flag [[-Wl,-rpath,${libdir} ]])
endif()
configure_file(cmake/colstash.pc.in colstash.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/colstash.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
