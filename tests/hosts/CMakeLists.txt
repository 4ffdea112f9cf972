add_library(hyfft_lone_abort MODULE lone_abort.cpp)
target_link_libraries(hyfft_lone_abort PRIVATE MPI::MPI_CXX)

hyfft_test(hosts
  COMMAND ${HYFFT_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/test_hosts.py
  ENVIRONMENT TEST_PROGRAM=$<TARGET_FILE:hyfft_program> TEST_MPIEXEC=${MPIEXEC_EXECUTABLE}
              TEST_LONE_ABORT=$<TARGET_FILE:hyfft_lone_abort>)
# Its ranks have a short timeout, which other tests' load must not use up.
set_tests_properties(hosts PROPERTIES RUN_SERIAL ON SKIP_REGULAR_EXPRESSION "skipped: there is no way")
