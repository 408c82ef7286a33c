# Shared objects and programs that are shipped to other machines, as those in the wheel and jar are.

# colstash_export_only(TARGET PATTERN...) hides every symbol whose name matches no pattern.
function(colstash_export_only target)
  list(JOIN ARGN "; " patterns)
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}.exports)
  file(CONFIGURE OUTPUT ${script} CONTENT "{ global: @patterns@; local: *; };\n" @ONLY)
  target_link_options(${target} PRIVATE LINKER:--version-script=${script})
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${script})
endfunction()

# colstash_self_contained(TARGET [EXPORTS PATTERN...])
#
# Makes a target that links colstash::colstash need only glibc and libgcc_s when it runs. A shared
# object names its entry points, and exports nothing else, so the process may also hold another
# colstash, LZ4, Zstandard or C++ library. libgcc_s stays shared because glibc unwinds exiting threads
# with it.
function(colstash_self_contained target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" EXPORTS)
  foreach(name lz4 zstd)
    string(TOUPPER COLSTASH_${name} found)
    if(${found}_ARCHIVE)
      set_target_properties(${target} PROPERTIES ${found}_STATIC ON)
    else()
      message(WARNING "There is no lib${name}.a, so ${target} will need lib${name}.so wherever it runs.")
    endif()
  endforeach()
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.a
                  OUTPUT_VARIABLE archive OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(IS_ABSOLUTE "${archive}")
    target_link_options(${target} PRIVATE -static-libstdc++)
  else()
    message(WARNING "There is no libstdc++.a, so ${target} will need libstdc++.so wherever it runs.")
  endif()
  target_link_options(${target} PRIVATE LINKER:--gc-sections LINKER:--as-needed)
  if(given_EXPORTS)
    colstash_export_only(${target} ${given_EXPORTS})
  endif()
endfunction()
