add_executable(hyfft_fortran_test
  atoms_test.f90 error_test.f90 main.f90 movement_test.f90 plan_test.f90 pme_test.f90 support.f90)
target_link_libraries(hyfft_fortran_test PRIVATE hyfft::fortran)
foreach(device host gpu)
  foreach(ranks 1 3)
    hyfft_test(fortran_${device}_${ranks}_ranks COMMAND ${launcher} ${ranks} $<TARGET_FILE:hyfft_fortran_test> ${device}
      ENVIRONMENT TEST_MACHINE=${PROJECT_SOURCE_DIR}/machines/dgx-a100.json)
  endforeach()
endforeach()

hyfft_test(fortran_unchecked COMMAND sh -c "$0 unchecked 2>&1 || echo stopped" $<TARGET_FILE:hyfft_fortran_test>)
set_tests_properties(fortran_unchecked PROPERTIES
  PASS_REGULAR_EXPRESSION "hyfft_context_ranks: the handle is null.*stopped")
