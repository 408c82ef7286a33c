# How colstash's own code is compiled. All of it has directory scope, so none reaches a host.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# Vectorising plain loops is worth having at -O2 too.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic>)
# No fused multiply-add: a float must decode to the same bits on every CPU.
add_compile_options(-Wall -Wextra -Wshadow -ffp-contract=off -fno-semantic-interposition
                    $<$<BOOL:${COLSTASH_WERROR}>:-Werror>)

if(COLSTASH_SANITIZE)
  add_compile_options(-fsanitize=${COLSTASH_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${COLSTASH_SANITIZE})
endif()
if(COLSTASH_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
  add_link_options(-fsanitize=fuzzer-no-link)
endif()

# colstash_precompile(<target> <group> [<header>...]) makes the targets of a group, which must have
# the same flags, share one precompiled header of the standard library and the headers given.
function(colstash_precompile target group)
  if(NOT COLSTASH_PRECOMPILE)
    return()
  endif()
  get_property(first GLOBAL PROPERTY colstash_precompiled_${group})
  if(first)
    target_precompile_headers(${target} REUSE_FROM ${first})
    return()
  endif()
  set_property(GLOBAL PROPERTY colstash_precompiled_${group} ${target})
  foreach(header algorithm array atomic chrono functional map memory mutex optional span stdexcept
                 string unordered_map variant vector ${ARGN})
    target_precompile_headers(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:<${header}$<ANGLE-R>>")
  endforeach()
endfunction()
