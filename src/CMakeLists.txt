# Each layer is a library of its own that links only those below it.
function(colstash_layer name below)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  if(NOT sources)
    return()
  endif()
  add_library(colstash_${name} STATIC ${sources})
  target_include_directories(colstash_${name} PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(colstash_${name} PUBLIC ${below})
endfunction()

colstash_layer(memory "Threads::Threads;${CMAKE_DL_LIBS}" memory/*.cc)
colstash_layer(encodings "colstash_memory;PkgConfig::HWY;PkgConfig::LZ4"
               serde/encodings/*.cc serde/encodings/*/*.cc)
colstash_layer(serde colstash_encodings serde/*.cc serde/arrow/*.cc serde/records/*.cc)
colstash_layer(blockstore colstash_serde blockstore/*.cc blockstore/*/*.cc)
