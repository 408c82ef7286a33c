# Finding out whether what the build has found is recent enough.

# colstash_header_version(VARIABLE MACROS HEADER...) reads the version that the headers define, in
# three macros whose names match the expression MACROS. It is empty if they define none.
function(colstash_header_version variable macros)
  set(parts "")
  foreach(header IN LISTS ARGN)
    if(EXISTS ${header})
      file(STRINGS ${header} lines REGEX "^#define +${macros} +[0-9]+")
      string(REGEX MATCHALL "#define +[A-Z0-9_]+ +[0-9]+" definitions "${lines}")
      list(TRANSFORM definitions REPLACE "^.* " "")
      list(APPEND parts ${definitions})
    endif()
  endforeach()
  list(JOIN parts . version)
  set(${variable} "${version}" PARENT_SCOPE)
endfunction()

# colstash_require_version(WHAT OLDEST VERSION PLACE REMEDY) adds to COLSTASH_MISSING if the version,
# which was found at that place, is known and is too old.
function(colstash_require_version what oldest version place remedy)
  if(NOT version STREQUAL "" AND version VERSION_LESS oldest)
    string(APPEND COLSTASH_MISSING
           "colstash needs ${what} ${oldest} or later, but ${place} is ${version}. ${remedy}.\n")
    set(COLSTASH_MISSING "${COLSTASH_MISSING}" PARENT_SCOPE)
  endif()
endfunction()

set(colstash_install_later
    "Install a later one, such as conda-forge's, and name its prefix in CMAKE_PREFIX_PATH in a new build directory")

# colstash_find_header(NAME WHAT OLDEST PACKAGE) sets COLSTASH_<NAME>_INCLUDE to where NAME.h is.
macro(colstash_find_header name what oldest package)
  string(TOUPPER COLSTASH_${name}_INCLUDE colstash_found)
  find_path(${colstash_found} ${name}.h)
  colstash_require(${colstash_found} "${what}'s headers" ${package})
  colstash_header_version(colstash_version "[A-Z0-9]+_VERSION_(MAJOR|MINOR|RELEASE)"
                          ${${colstash_found}}/${name}.h)
  colstash_require_version(${what} ${oldest} "${colstash_version}" ${${colstash_found}}/${name}.h
                           "${colstash_install_later}")
endmacro()

# colstash_find_package(NAME OLDEST WHAT PACKAGE)
macro(colstash_find_package name oldest what package)
  find_package(${name} QUIET)
  colstash_require(${name}_FOUND "${what}" "${package}")
  colstash_require_version(${name} ${oldest} "${${name}_VERSION}" "${${name}_DIR}"
                           "${colstash_install_later}")
endmacro()
