if(TARGET persist-count)
  colstash_runnable(persist_count persist-count)
  add_test(NAME persist_count_test
           COMMAND ${CMAKE_COMMAND} -DPROGRAM=${persist_count}
                   -DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/scratch
                   -P ${CMAKE_CURRENT_SOURCE_DIR}/persist_count_test.cmake)
endif()
