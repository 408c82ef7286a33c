# Runs PROGRAM as a user would. It checks its own answers, and exits with 1 if one is wrong.

# Sets `output` and `errors`.
macro(run expected_status)
  execute_process(COMMAND ${PROGRAM} --rounds 1 ${ARGN}
                  RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE errors)
  if(NOT status STREQUAL ${expected_status})
    message(FATAL_ERROR "'${ARGN}' exited with ${status}, not ${expected_status}:\n${output}${errors}")
  endif()
endmacro()

function(expect text pattern)
  if(NOT text MATCHES "${pattern}")
    message(FATAL_ERROR "Expected '${pattern}' in:\n${text}")
  endif()
endfunction()

foreach(workload person vectors mixed)
  run(0 --workload ${workload} --rows 20001 --threads 2 --json)
  expect("${errors}" "^$")
  foreach(contender colstash std_vector cereal named_rows numbered_rows plain_columns)
    string(JSON bytes GET "${output}" ${contender} bytes)
    expect(${bytes} "^[1-9]")
  endforeach()
  # More threads than rows leaves a partition empty.
  run(0 --workload ${workload} --rows 1 --threads 2)
endforeach()

# The ids are a sequence, so little more than the 31 bits of each age is left.
run(0 --rows 1000000 --memory 12MiB --json)
string(JSON bytes_per_row GET "${output}" colstash bytes_per_row)
if(bytes_per_row LESS 3.875 OR bytes_per_row GREATER 4.1)
  message(FATAL_ERROR "A Person takes ${bytes_per_row} bytes")
endif()

run(0 --workload vectors --rows 40000 --memory 4MiB)
expect("${output}" "plain columns +skipped")
expect("${output}" "Not in memory")

file(REMOVE_RECURSE ${SCRATCH})
file(MAKE_DIRECTORY ${SCRATCH})
run(0 --rows 1000 --level disk_only --save ${SCRATCH}/saved)
file(GLOB blocks ${SCRATCH}/saved/*.block)
expect("${blocks}" "block$")
file(REMOVE_RECURSE ${SCRATCH})

foreach(option workload rows threads memory level allocator)
  run(2 --${option} nonsense)
  expect("${output}" "^$")
  expect("${errors}" "nonsense")
endforeach()
run(2 --rows 0)
run(2 --rows -5)
run(2 --memory 0)
expect("${errors}" "--memory")
run(0 --version)
expect("${output}" "^colstash [0-9]")
