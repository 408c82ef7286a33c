# What users link: every layer and the C API in one library, with the public headers only. The two
# are made from the same objects.
add_library(colstash STATIC)
add_library(colstash_shared SHARED)
add_library(colstash::colstash ALIAS colstash)
add_library(colstash::shared ALIAS colstash_shared)
foreach(library colstash colstash_shared)
  set_target_properties(${library} PROPERTIES LINKER_LANGUAGE CXX OUTPUT_NAME colstash)
  target_compile_features(${library} PUBLIC cxx_std_20)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                               $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${library} PUBLIC Threads::Threads
                        PRIVATE colstash::lz4 ${CMAKE_DL_LIBS})
endforeach()
# A project that has only C links with the C compiler, which leaves these out.
target_link_libraries(colstash INTERFACE $<$<LINK_LANGUAGE:C>:stdc++> $<$<LINK_LANGUAGE:C>:m>)

set_target_properties(colstash_shared PROPERTIES
                      EXPORT_NAME shared VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
                      EXCLUDE_FROM_ALL $<NOT:$<BOOL:${COLSTASH_INSTALL}>>)
# Instances of the standard library's templates would otherwise be exported too. These are the
# mangled names of the namespace's functions, and of its classes' virtual tables and type records.
colstash_export_only(colstash_shared "colstash_*" "_ZN8colstash*" "_ZN[KO]8colstash*"
                     "_ZT[ISV]N8colstash*")

# Each layer is also a library of its own that links only those below it, for its tests.
function(colstash_layer name below)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_library(colstash_${name} STATIC ${sources})
  target_include_directories(colstash_${name} PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(colstash_${name} PUBLIC ${below})
  foreach(library colstash colstash_shared)
    target_sources(${library} PRIVATE $<TARGET_OBJECTS:colstash_${name}>)
    add_dependencies(${library} colstash_${name})
  endforeach()
  # Not in an ordinary build, whose objects ccache shares with the Python package's.
  if(COLSTASH_PRECOMPILE AND COLSTASH_SANITIZE)
    target_precompile_headers(colstash_${name} PRIVATE <algorithm> <array> <atomic> <chrono>
                              <functional> <map> <memory> <mutex> <optional> <span> <string>
                              <unordered_map> <variant> <vector>)
  endif()
endfunction()

colstash_layer(memory "Threads::Threads;${CMAKE_DL_LIBS}" memory/*.cc)
colstash_layer(encodings "colstash_memory;colstash_headers;colstash::lz4"
               serde/encodings/*.cc serde/encodings/*/*.cc)
colstash_layer(serde colstash_encodings serde/schema/*.cc serde/column/*.cc serde/format/*.cc
               serde/predict/*.cc serde/block/*.cc serde/read/*.cc serde/write/*.cc serde/arrow/*.cc
               serde/records/*.cc)
# Every byte that is written, or read from a file, is hashed, and AVX2 does that twice as fast.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set_source_files_properties(serde/format/checksum.cc PROPERTIES COMPILE_DEFINITIONS COLSTASH_AVX2_CHECKSUM
                              SKIP_PRECOMPILE_HEADERS ON)
  set_source_files_properties(serde/format/checksum_avx2.cc PROPERTIES COMPILE_OPTIONS -mavx2
                              SKIP_PRECOMPILE_HEADERS ON)
endif()
colstash_layer(blockstore colstash_serde blockstore/*.cc blockstore/*/*.cc)
colstash_layer(c_api colstash_blockstore ${PROJECT_SOURCE_DIR}/bindings/c/*.cc)
