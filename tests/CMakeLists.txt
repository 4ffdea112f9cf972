enable_language(C)
add_subdirectory(no_mpi)
if(NOT HYFFT_WITH_MPI)  # all other tests need it
  return()
endif()

find_package(GTest REQUIRED)

# Proves schedules right. Only tests use it.
add_library(hyfft_checker OBJECT
  checker/barrier_check.cpp
  checker/checker.cpp
  checker/contents.cpp
  checker/dataflow_check.cpp
  checker/message_check.cpp)
target_link_libraries(hyfft_checker PRIVATE hyfft_objects)
hyfft_join_sources(hyfft_checker)
if(HYFFT_SANITIZE)
  target_compile_options(hyfft_checker PRIVATE -O1)  # as the library is
endif()

# The arithmetic that the virtual GPUs share with the tests.
add_library(hyfft_references OBJECT 
  emulator/arithmetic.cpp
  emulator/emulator.cpp
  emulator/memory.cpp
  emulator/program.cpp
  support/reference.cpp)
target_link_libraries(hyfft_references PRIVATE hyfft_objects)
target_compile_options(hyfft_references PRIVATE -ffunction-sections)
set_target_properties(hyfft_references PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)

add_library(hyfft_test_support OBJECT
  support/atoms.cpp
  support/cases.cpp
  support/interpreter.cpp
  support/main.cpp
  support/movements.cpp
  support/pme_reference.cpp
  support/step_reference.cpp
  support/steps.cpp
  support/trial.cpp)
target_link_libraries(hyfft_test_support PRIVATE hyfft_objects GTest::gtest)
hyfft_join_sources(hyfft_test_support)
# More would take longer than it saves.
if(HYFFT_SANITIZE OR CMAKE_BUILD_TYPE STREQUAL Release)
  target_compile_options(hyfft_references PRIVATE -O1)
  target_compile_options(hyfft_test_support PRIVATE -O1)
endif()

add_executable(hyfft_tests
  library/atoms_test.cpp
  library/bad_atoms_test.cpp
  library/bad_input_test.cpp
  library/convolution_test.cpp
  library/decomposition_test.cpp
  library/engine_test.cpp
  library/failure_test.cpp
  library/field_test.cpp
  library/footprint_test.cpp
  library/halo_test.cpp
  library/helper_test.cpp
  library/ipc_group_test.cpp
  library/isolation_test.cpp
  library/kernel_test.cpp
  library/kinds_test.cpp
  library/line_test.cpp
  library/message_count_test.cpp
  library/misuse_test.cpp
  library/pme_test.cpp
  library/random_test.cpp
  library/real_test.cpp
  library/repetition_test.cpp
  library/reshape_test.cpp
  library/route_test.cpp
  library/step_test.cpp
  library/timings_test.cpp
  library/transform_test.cpp
  library/transport_test.cpp
  library/tuning_test.cpp
  library/wire_test.cpp
  unit/atoms_schedule_test.cpp
  unit/barriers_test.cpp
  unit/binding_test.cpp
  unit/cache_test.cpp
  unit/checker_test.cpp
  unit/comm_test.cpp
  unit/compose_test.cpp
  unit/computing_parts_test.cpp
  unit/device_test.cpp
  unit/emulator_test.cpp
  unit/fft_test.cpp
  unit/files_test.cpp
  unit/message_groups_test.cpp
  unit/messages_test.cpp
  unit/model_test.cpp
  unit/overlap_test.cpp
  unit/planner_test.cpp
  unit/prediction_test.cpp
  unit/remote_test.cpp
  unit/settings_test.cpp
  unit/sweeps_test.cpp
  unit/timings_test.cpp
  unit/tuning_test.cpp)
target_link_libraries(hyfft_tests PRIVATE
  hyfft_objects hyfft_checker hyfft_references hyfft_test_support GTest::gtest nlohmann_json::nlohmann_json)
target_compile_options(hyfft_tests PRIVATE $<$<CONFIG:Release>:-O1>)
hyfft_join_sources(hyfft_tests)
target_compile_definitions(hyfft_tests PRIVATE HYFFT_MACHINES="${PROJECT_SOURCE_DIR}/machines")
if(HYFFT_WITH_CUDA)
  target_sources(hyfft_tests PRIVATE unit/compiler_test.cpp
    library/graph_test.cpp library/own_kernel_test.cpp library/stream_test.cpp)
  target_link_libraries(hyfft_tests PRIVATE CUDA::cudart)
endif()

# Lets Open MPI 4 and 5 start more ranks than there are cores, in containers too.
set(environment
  OMPI_ALLOW_RUN_AS_ROOT=1
  OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  OMPI_MCA_rmaps_base_oversubscribe=1
  OMPI_MCA_hwloc_base_binding_policy=none
  PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
  PRTE_MCA_hwloc_default_binding_policy=none
  OMPI_MCA_mpi_yield_when_idle=1
  OMP_WAIT_POLICY=passive
  HYFFT_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel_cache)
set(effort 1)
set(units Unit*)
if(HYFFT_SANITIZE)
  set(effort 0.25)
  set(units Unit*-*NodesOf8*)  # those would take minutes
  list(APPEND environment
    UBSAN_OPTIONS=print_stacktrace=1
    LSAN_OPTIONS=print_suppressions=0:suppressions=${CMAKE_CURRENT_SOURCE_DIR}/support/leaks.supp
    HWLOC_PLUGINS_PATH=/nonexistent  # MPI_Init leaks in them and unloads them, which leaves no name to suppress
    UCX_MEM_EVENTS=no)  # or UCX would patch the functions that the sanitizers have patched
endif()
set(launcher ${MPIEXEC_EXECUTABLE} ${MPIEXEC_PREFLAGS} ${MPIEXEC_NUMPROC_FLAG})

function(hyfft_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "COMMAND;ENVIRONMENT")
  add_test(NAME ${name} COMMAND ${test_COMMAND})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "${environment};${test_ENVIRONMENT}"
    SKIP_REGULAR_EXPRESSION "skipped: there is no (GPU|LAMMPS)"
    TIMEOUT 900)
  if(name MATCHES gpu)  # some watch its free memory
    set_tests_properties(${name} PROPERTIES RUN_SERIAL ON)
  elseif(test_COMMAND MATCHES ";${MPIEXEC_NUMPROC_FLAG};([0-9]+);")
    set_tests_properties(${name} PROPERTIES PROCESSORS ${CMAKE_MATCH_1})
  endif()
endfunction()

# Suites named Unit* need neither a device nor a second rank. All others run on any device and any ranks.
set(tests $<TARGET_FILE:hyfft_tests> --effort=${effort})
hyfft_test(unit COMMAND ${tests} --gtest_filter=${units})
foreach(device host gpu)
  set(library ${tests} --gtest_filter=-Unit* --device=${device})
  foreach(ranks 1 2 3 4)
    math(EXPR sharing "(${ranks} + 1) / 2")  # as if on two nodes, unless a test says otherwise
    set(fewer "")
    if(device STREQUAL host AND ranks GREATER 2 AND effort GREATER 0.5)  # they may outnumber the cores
      set(fewer --effort=0.5)
    endif()
    hyfft_test(${device}_${ranks}_ranks COMMAND ${launcher} ${ranks} ${library} ${fewer} ENVIRONMENT HYFFT_IPC_RANKS=${sharing})
  endforeach()
  hyfft_test(${device}_one_thread  # its seeds are those of 2 ranks
    COMMAND ${launcher} 2 ${library} --effort=0.25 ENVIRONMENT OMP_THREAD_LIMIT=1 CUDA_DEVICE_MAX_CONNECTIONS=1)
  foreach(ranks 6 7)
    hyfft_test(${device}_${ranks}_ranks
      COMMAND ${launcher} ${ranks} ${tests} --device=${device} --thread-multiple
              --gtest_filter=Decomposition.EvenSlabs*:Decomposition.APlaneWave*:*SlowProducer*:*OwnCommunicator*:Threads.*
      ENVIRONMENT HYFFT_IPC_RANKS=3)
  endforeach()
endforeach()

add_subdirectory(../examples examples)

add_executable(hyfft_lifetime_test library/lifetime_test.cpp)
target_link_libraries(hyfft_lifetime_test PRIVATE hyfft::hyfft GTest::gtest_main)
hyfft_test(lifetime COMMAND ${launcher} 2 $<TARGET_FILE:hyfft_lifetime_test>)

add_executable(hyfft_allocation_test library/allocation_test.cpp)
target_link_libraries(hyfft_allocation_test PRIVATE hyfft::hyfft GTest::gtest ${CMAKE_DL_LIBS})
foreach(ranks 1 2 3)
  hyfft_test(allocation_${ranks}_ranks COMMAND ${launcher} ${ranks} $<TARGET_FILE:hyfft_allocation_test>)
endforeach()

if(HYFFT_WITH_CUDA)
  add_subdirectory(cuda)
endif()
add_subdirectory(faults)
add_subdirectory(layers)
add_subdirectory(process)
if(HYFFT_BUILD_FUZZERS)
  add_subdirectory(fuzz)
endif()

add_subdirectory(c)
if(HYFFT_WITH_FORTRAN)
  add_subdirectory(fortran)
endif()
if(HYFFT_BUILD_PYTHON)
  add_subdirectory(python)
endif()

if(HYFFT_BUILD_APPS)
  if(NOT HYFFT_SANITIZE)
    add_subdirectory(benchmarks)
  endif()
  add_subdirectory(lammps)

  find_program(HYFFT_PYTHON python3 REQUIRED DOC "A Python that has NumPy, for testing the program")
  foreach(name faulty_mpi late_rank old_mpich other_node)
    add_library(hyfft_${name} MODULE program/${name}.cpp)
    target_include_directories(hyfft_${name} PRIVATE .. ../include)
    target_link_libraries(hyfft_${name} PRIVATE MPI::MPI_CXX)
    target_compile_options(hyfft_${name} PRIVATE -fno-sanitize=all)  # the launcher loads it too
  endforeach()
  # Open MPI's search for networks, and its daemon for a lone process, would take longer than most runs. MPICH's UCX
  # would list unmatched messages on stdout.
  foreach(name transform bench info cluster pme flow output timeout snippets)
    hyfft_test(${name}
      COMMAND ${HYFFT_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/program/test_${name}.py
      ENVIRONMENT TEST_PROGRAM=$<TARGET_FILE:hyfft_program> TEST_MPIEXEC=${MPIEXEC_EXECUTABLE}
                  TEST_FAULTY_MPI=$<TARGET_FILE:hyfft_faulty_mpi> TEST_OLD_MPICH=$<TARGET_FILE:hyfft_old_mpich>
                  TEST_LATE_RANK=$<TARGET_FILE:hyfft_late_rank> TEST_OTHER_NODE=$<TARGET_FILE:hyfft_other_node>
                  OMPI_MCA_pml=ob1 OMPI_MCA_ess_singleton_isolated=1 UCX_LOG_LEVEL=error)
  endforeach()
  if(NOT HYFFT_SANITIZE)
    add_subdirectory(hosts)
  endif()
endif()

add_subdirectory(released)

# The virtual GPUs have the interfaces of one toolkit, and the kernels of the program too.
if(HYFFT_WITH_CUDA AND CUDAToolkit_VERSION_MAJOR EQUAL 13 AND HYFFT_BUILD_APPS AND NOT HYFFT_SANITIZE)
  add_subdirectory(virtual_gpus)
endif()

if(HYFFT_BUILD_OPENMM AND HYFFT_BUILD_PYTHON)
  add_subdirectory(openmm)
endif()
if(TARGET hyfft_cufft)
  add_subdirectory(cufft)
endif()

if(HYFFT_INSTALL AND HYFFT_BUILD_APPS AND NOT HYFFT_SANITIZE)
  set(languages CXX C)
  if(HYFFT_WITH_FORTRAN)
    list(APPEND languages Fortran)
  endif()
  hyfft_test(package
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/test_package.sh ${PROJECT_BINARY_DIR} ${languages}
    ENVIRONMENT TEST_MPIEXEC=${MPIEXEC_EXECUTABLE} FC=${CMAKE_Fortran_COMPILER} OMPI_MCA_pml=ob1
                CMAKE_GENERATOR=${CMAKE_GENERATOR})
endif()
