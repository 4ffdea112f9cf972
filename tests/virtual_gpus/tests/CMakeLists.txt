# A test on the virtual GPUs. Its name has no "gpu" in it, since those that have it run alone.
function(hyfft_virtual_test name ranks)
  cmake_parse_arguments(PARSE_ARGV 2 test "" "" "COMMAND;ENVIRONMENT")
  set(command ${PROJECT_BINARY_DIR}/virtual_gpus/run ${test_COMMAND})
  if(ranks GREATER 1)
    list(PREPEND command ${launcher} ${ranks})
  endif()
  hyfft_test(virtual_${name} COMMAND ${command}
    ENVIRONMENT OMPI_MCA_pml=ob1 OMPI_MCA_ess_singleton_isolated=1
                CUDA_VISIBLE_DEVICES=0,1,2,3,4,5,6,7,8,9  # whatever it is for the real ones
                ${test_ENVIRONMENT})
endfunction()

# A planted fault for each rule.
add_executable(hyfft_virtual_test
  capture_test.cpp
  context_test.cpp
  libraries_test.cpp
  memory_test.cpp
  planting.cpp
  stream_test.cpp)
target_include_directories(hyfft_virtual_test SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_include_directories(hyfft_virtual_test PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(hyfft_virtual_test PRIVATE hyfft_virtual_gpus hyfft::hyfft GTest::gtest)
target_compile_options(hyfft_virtual_test PRIVATE -O0)
set_target_properties(hyfft_virtual_test PROPERTIES UNITY_BUILD ON)
hyfft_virtual_test(rules 1 COMMAND $<TARGET_FILE:hyfft_virtual_test>)

# The library's own tests, with other random problems on each machine.
set(tests $<TARGET_FILE:hyfft_tests> --device=gpu --effort=0.25)
set(streams *Graphs.*:CallersStreams.*)
hyfft_virtual_test(1_rank 1 COMMAND ${tests} --gtest_filter=Random.*:Field.*:Helpers.C*:BadCall.*:Timings.*:${streams})
hyfft_virtual_test(atoms_1_rank 1 COMMAND ${tests} --gtest_filter=Atoms.*:BadAtoms.* --count=20)
hyfft_virtual_test(atoms_2_ranks 2 COMMAND ${tests} --gtest_filter=Atoms.Random*:BadAtoms.* --count=6 --seed=20
  ENVIRONMENT VIRTUAL_GPUS=8 VIRTUAL_MPI=all_gpus)
hyfft_virtual_test(2_ranks 2
  COMMAND ${tests} --gtest_filter=Random.*:QueuedCalls.*:Transport*:IpcGroup.R*:${streams} --count=8 --seed=100
  ENVIRONMENT VIRTUAL_GPUS=8 VIRTUAL_MPI=all_gpus VIRTUAL_SEED=1)
hyfft_virtual_test(4_ranks_one_queue 4 COMMAND ${tests} --gtest_filter=Random.*:NodeGraphs.ACaptured*:NodeGraphs.Ranks*:NcclGraphs.Plain*:QueuedCalls.* --seed=200
  ENVIRONMENT VIRTUAL_MPI=all_gpus VIRTUAL_MPS=on VIRTUAL_SEED=2 CUDA_DEVICE_MAX_CONNECTIONS=1)
hyfft_virtual_test(2_ranks_in_turns 2 COMMAND ${tests} --gtest_filter=Repetition.Queued*:NodeGraphs.Ranks*
  ENVIRONMENT VIRTUAL_GPUS=1)
hyfft_virtual_test(2_parts_in_one_queue 2 COMMAND ${tests} --gtest_filter=NodeGraphs.Plain*:NodeGraphs.Ranks*
  ENVIRONMENT VIRTUAL_GPUS=2 VIRTUAL_MPS=on CUDA_DEVICE_MAX_CONNECTIONS=1)
hyfft_virtual_test(2_ranks_under_mps 2 COMMAND ${tests} --gtest_filter=Repetition.Queued*:NodeGraphs.UnderMps*
  ENVIRONMENT VIRTUAL_GPUS=1 VIRTUAL_MPS=on)

# Machines that lack some links. The first two parts of each job get GPUs 0 and 1.
function(hyfft_test_links links kernels seed)
  foreach(ranks 1 2)
    hyfft_virtual_test(${links}_${ranks}_ranks ${ranks}
      COMMAND ${tests} --gtest_filter=Random.* --default-paths --count=12 --seed=${seed}
      ENVIRONMENT VIRTUAL_GPUS=8 CUDA_VISIBLE_DEVICES=2,3,4,5,6,7,1,0 VIRTUAL_LINKS=${links} VIRTUAL_MPI=one_gpu HYFFT_KERNELS=${kernels})
  endforeach()
endfunction()
hyfft_test_links(pcie auto 300)
hyfft_test_links(pairs own 400)
hyfft_test_links(none auto 500)
hyfft_test_links(garbling auto 600)

# The random problems are too small to have padded rows. Here each part holds 48 x 12 rows, padded from 73 modes to 80.
hyfft_virtual_test(padded_rows 1 COMMAND $<TARGET_FILE:hyfft_program> bench --size 48x48x144 --kind r2c --layout slab --json)
math(EXPR bytes "48 * 12 * 80 * 8")
set_tests_properties(virtual_padded_rows PROPERTIES PASS_REGULAR_EXPRESSION "\"error\":[0-9.]+e-0[78],.*\"workspace_bytes\":${bytes},")

# Those tests must notice if the library's calls of one kind do nothing.
foreach(ignored waits edges peer_access)
  hyfft_virtual_test(without_${ignored} 1  # CMake turns an abort into an exit code, as CTest wants it
    COMMAND ${CMAKE_COMMAND} -E env VIRTUAL_IGNORED=${ignored} ${tests} --gtest_filter=NodeGraphs.Plain*)
  set_tests_properties(virtual_without_${ignored} PROPERTIES PASS_REGULAR_EXPRESSION "error_in\\(|without access")
endforeach()

hyfft_virtual_test(program 1 COMMAND ${HYFFT_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/test_program.py
  ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/program TEST_PROGRAM=$<TARGET_FILE:hyfft_program>
              TEST_MPIEXEC=${MPIEXEC_EXECUTABLE})
foreach(name pme_rank_per_gpu pme_gromacs)
  hyfft_virtual_test(example_${name} 4 COMMAND $<TARGET_FILE:example_${name}> ENVIRONMENT VIRTUAL_MOST_OPEN=1)
endforeach()

# Each rank sees as many GPUs as the node has ranks, but not the same ones, so it must keep both.
hyfft_virtual_test(seen_apart 2 COMMAND sh -c
  "first=$((2 * (OMPI_COMM_WORLD_RANK + PMI_RANK))) && CUDA_VISIBLE_DEVICES=$first,$((first + 1)) exec $0 bench --size 8x8x8"
  $<TARGET_FILE:hyfft_program>)
set_tests_properties(virtual_seen_apart PROPERTIES PASS_REGULAR_EXPRESSION "on 4 parts of 2 ranks")

if(HYFFT_BUILD_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  hyfft_virtual_test(python 1 COMMAND ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/tests/python/virtual/test_functions.py
    ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endif()
