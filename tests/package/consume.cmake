# Copies the consumer project to a temporary directory, and uses colstash there in the given WAY.
execute_process(COMMAND mktemp -d OUTPUT_VARIABLE work OUTPUT_STRIP_TRAILING_WHITESPACE
                COMMAND_ERROR_IS_FATAL ANY)

function(give_up why)
  file(REMOVE_RECURSE ${work})
  message(FATAL_ERROR "${why}")
endfunction()

function(run)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${work} RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    give_up("failed: ${ARGN}")
  endif()
endfunction()

file(COPY ${CMAKE_CURRENT_LIST_DIR}/consumer DESTINATION ${work})
set(configure ${CMAKE_COMMAND} -S consumer -B build -G ${GENERATOR}
              -DCMAKE_CXX_COMPILER=${COMPILER} -DCMAKE_EXPORT_COMPILE_COMMANDS=ON)

if(WAY STREQUAL installed)
  # Moved after installing, since a package must not remember where it was.
  run(${CMAKE_COMMAND} --install ${BUILD} --prefix ${work}/first)
  file(RENAME ${work}/first ${work}/prefix)
  run(${configure} -DCMAKE_PREFIX_PATH=${work}/prefix)
  run(${CMAKE_COMMAND} --build build)
  run(build/app)
  if(EXISTS ${work}/build/app_with_jemalloc)
    run(build/app_with_jemalloc jemalloc)
  endif()
  if(TOOLS)
    run(prefix/bin/block-dump --help)
  endif()
else()
  # Only configured: building would compile the library once more.
  run(${configure} -DCOLSTASH_SOURCE=${SOURCE} -DBUILD_TESTING=ON -DCOLSTASH_WERROR=ON
      -DCMAKE_DISABLE_FIND_PACKAGE_GTest=ON -DCMAKE_DISABLE_FIND_PACKAGE_CLI11=ON)
  file(STRINGS ${work}/build/compile_commands.json command REGEX "\"command\".*/main\\.cc")
  if(NOT command MATCHES "/include" OR command MATCHES " -W| -f| -O| -DHWY|/src ")
    give_up("the host should get our public headers, and none of our flags: ${command}")
  endif()
endif()
file(REMOVE_RECURSE ${work})
