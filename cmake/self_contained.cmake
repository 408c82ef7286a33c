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
# colstash, LZ4 or C++ library. libgcc_s stays shared because glibc unwinds exiting threads with it.
function(colstash_self_contained target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" EXPORTS)
  if(COLSTASH_LZ4_ARCHIVE)
    set_target_properties(${target} PROPERTIES COLSTASH_STATIC_LZ4 ON)
  else()
    message(WARNING "There is no liblz4.a, so ${target} will need liblz4.so wherever it runs.")
  endif()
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
