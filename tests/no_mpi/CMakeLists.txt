# The tests of a build without MPI.
if(HYFFT_WITH_MPI)  # these are never built, but clang-tidy needs their compile commands
  add_library(hyfft_own_mpi OBJECT EXCLUDE_FROM_ALL own_mpi.c own_mpi.cpp)
  target_include_directories(hyfft_own_mpi PRIVATE ../../no_mpi/public ../../include)
  return()
endif()

function(no_mpi_test name)
  add_test(NAME no_mpi_${name} COMMAND ${ARGN})
  set_tests_properties(no_mpi_${name} PROPERTIES TIMEOUT 900 ENVIRONMENT
    "OMP_WAIT_POLICY=passive;HYFFT_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel_cache;PYTHONDONTWRITEBYTECODE=1")
endfunction()

# They get hyfft::hyfft from the build tree, as a project that fetches hyfft does.
foreach(language c cpp)
  add_executable(hyfft_own_mpi_${language} own_mpi.${language})
  set_target_properties(hyfft_own_mpi_${language} PROPERTIES C_STANDARD 99 CXX_STANDARD 17 ENABLE_EXPORTS ON)
  target_link_libraries(hyfft_own_mpi_${language} PRIVATE hyfft::hyfft)
  no_mpi_test(${language} hyfft_own_mpi_${language})
endforeach()

set(binaries $<TARGET_FILE:hyfft>)
if(HYFFT_BUILD_APPS)
  list(APPEND binaries $<TARGET_FILE:hyfft_program>)
  find_program(HYFFT_PYTHON python3 REQUIRED DOC "A Python that has NumPy, for testing the program")
  no_mpi_test(program ${CMAKE_COMMAND} -E env PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/program TEST_MPIEXEC=false
    TEST_PROGRAM=$<TARGET_FILE:hyfft_program> ${HYFFT_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/test_program.py)
endif()
if(HYFFT_BUILD_PYTHON)
  list(APPEND binaries $<TARGET_FILE:hyfft_python>)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  no_mpi_test(python ${CMAKE_COMMAND} -E env PYTHONPATH=${PROJECT_BINARY_DIR}/python
    ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/test_python.py WithoutMpi)
endif()
no_mpi_test(binaries ${CMAKE_CURRENT_SOURCE_DIR}/test_binaries.sh ${binaries})
if(HYFFT_INSTALL AND NOT HYFFT_SANITIZE)
  no_mpi_test(package ${CMAKE_CURRENT_SOURCE_DIR}/test_package.sh ${PROJECT_BINARY_DIR})
endif()
