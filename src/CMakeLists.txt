file(GLOB c_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/bindings/c/*.cc)

# What users link: every layer and the C API in one archive, with the public headers only.
add_library(colstash STATIC ${c_sources})
add_library(colstash::colstash ALIAS colstash)
set_target_properties(colstash PROPERTIES LINKER_LANGUAGE CXX)
target_compile_features(colstash PUBLIC cxx_std_20)
target_include_directories(colstash PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(colstash PUBLIC Threads::Threads
                      PRIVATE PkgConfig::COLSTASH_HWY PkgConfig::COLSTASH_LZ4 ${CMAKE_DL_LIBS})

# Each layer is also a library of its own that links only those below it, for its tests.
function(colstash_layer name below)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_library(colstash_${name} STATIC ${sources})
  target_include_directories(colstash_${name} PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(colstash_${name} PUBLIC ${below})
  target_sources(colstash PRIVATE $<TARGET_OBJECTS:colstash_${name}>)
  # Not in an ordinary build, whose objects ccache shares with the Python package's.
  if(COLSTASH_PRECOMPILE AND COLSTASH_SANITIZE)
    target_precompile_headers(colstash_${name} PRIVATE <algorithm> <array> <atomic> <chrono>
                              <functional> <map> <memory> <mutex> <optional> <span> <string>
                              <unordered_map> <variant> <vector>)
  endif()
  add_dependencies(colstash colstash_${name})
endfunction()

colstash_layer(memory "Threads::Threads;${CMAKE_DL_LIBS}" memory/*.cc)
colstash_layer(encodings "colstash_memory;PkgConfig::COLSTASH_HWY;PkgConfig::COLSTASH_LZ4"
               serde/encodings/*.cc serde/encodings/*/*.cc)
colstash_layer(serde colstash_encodings serde/*.cc serde/format/*.cc serde/write/*.cc serde/read/*.cc
               serde/arrow/*.cc serde/records/*.cc)
colstash_layer(blockstore colstash_serde blockstore/*.cc blockstore/*/*.cc)
