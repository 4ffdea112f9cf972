hyfft_c_program(hyfft_shim_test shim_test.c ../c/reference.c)
target_link_libraries(hyfft_shim_test PRIVATE hyfft_lammps)
set(shim_test $<TARGET_FILE:hyfft_shim_test>)
foreach(ranks 1 4)
  hyfft_test(shim_host_${ranks}_ranks COMMAND ${launcher} ${ranks} ${shim_test} host ENVIRONMENT HYFFT_DEVICES=host,host)
  hyfft_test(shim_gpu_${ranks}_ranks COMMAND ${launcher} ${ranks} ${shim_test} gpu ENVIRONMENT HYFFT_DEVICES=0,0)
endforeach()

find_program(HYFFT_PYTHON python3 REQUIRED)
hyfft_test(lammps
  COMMAND ${HYFFT_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/test_lammps.py
  ENVIRONMENT TEST_SHIM=$<TARGET_FILE:hyfft_lammps> TEST_MPIEXEC=${MPIEXEC_EXECUTABLE})

# A mock LAMMPS in each precision, with each sign, and with the symbol that tells the precision exported, hidden and stripped.
function(hyfft_mock_lammps name scalar forward_flag visibility)
  add_library(hyfft_mock_${name} MODULE mock_lammps.cpp mock_fft.c)
  set_target_properties(hyfft_mock_${name} PROPERTIES CXX_VISIBILITY_PRESET ${visibility})
  target_compile_definitions(hyfft_mock_${name} PRIVATE FFT_SCALAR=${scalar} "FORWARD_FLAG=(${forward_flag})")
  target_compile_options(hyfft_mock_${name} PRIVATE -O0)
  target_include_directories(hyfft_mock_${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(hyfft_mock_${name} PRIVATE MPI::MPI_CXX ${ARGN})
  hyfft_mock_test(lammps_mock_${name} ${name})
endfunction()

function(hyfft_mock_test test library)
  hyfft_test(${test}
    COMMAND ${launcher} 2 env LD_PRELOAD=$<TARGET_FILE:hyfft_lammps> $<TARGET_FILE:hyfft_mock_main>
            $<TARGET_FILE:hyfft_mock_${library}>
    ENVIRONMENT HYFFT_DEVICES=host,host OMPI_MCA_pml=ob1 ${ARGN})
  set_tests_properties(${test} PROPERTIES TIMEOUT 60)
endfunction()

if(NOT HYFFT_SANITIZE)  # a preloaded library would come before the sanitizer's
  add_executable(hyfft_mock_main mock_main.c)
  target_link_libraries(hyfft_mock_main PRIVATE ${CMAKE_DL_LIBS})
  hyfft_mock_lammps(double double 1 default)
  hyfft_mock_lammps(other_sign float -1 default)
  hyfft_mock_lammps(single float 1 default)
  hyfft_mock_lammps(hidden float 1 hidden)
  hyfft_mock_lammps(stripped float 1 hidden -s)
  set_tests_properties(lammps_mock_stripped PROPERTIES PASS_REGULAR_EXPRESSION "cannot tell whether .* floats or doubles")
  hyfft_mock_test(lammps_mock_stopped double TEST_STOP=1 HYFFT_TIMEOUT=2)
  set_tests_properties(lammps_mock_stopped PROPERTIES PASS_REGULAR_EXPRESSION "raise HYFFT_TIMEOUT")
endif()
