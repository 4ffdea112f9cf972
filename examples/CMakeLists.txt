# The programs that the docs quote, as tests. They are built as a user builds them: C++17, public headers, the
# shared library.
function(hyfft_example name)
  add_executable(example_${name} ${name}.cpp)
  set_target_properties(example_${name} PROPERTIES CXX_STANDARD 17)
  target_link_libraries(example_${name} PRIVATE hyfft::hyfft ${ARGN})
endfunction()

hyfft_example(transform)
hyfft_test(example_transform COMMAND ${launcher} 2 $<TARGET_FILE:example_transform>)
set_tests_properties(example_transform PROPERTIES PASS_REGULAR_EXPRESSION "mean = 1\n")

hyfft_example(open_boundaries)
hyfft_test(example_open_boundaries COMMAND ${launcher} 3 $<TARGET_FILE:example_open_boundaries>)
set_tests_properties(example_open_boundaries PROPERTIES PASS_REGULAR_EXPRESSION "relative error = .e-1[0-9]\n")

hyfft_example(pme_atoms)
hyfft_test(example_pme_atoms COMMAND example_pme_atoms)
set_tests_properties(example_pme_atoms PROPERTIES PASS_REGULAR_EXPRESSION "Madelung constant = 1.74[78]\n")

# On host parts, so that they have several wherever they run.
hyfft_example(pme_rank_per_node)
hyfft_test(example_pme_rank_per_node
  COMMAND ${launcher} 2 $<TARGET_FILE:example_pme_rank_per_node> ENVIRONMENT HYFFT_DEVICES=host,host)
hyfft_example(pme_one_gpu)
hyfft_test(example_pme_one_gpu COMMAND example_pme_one_gpu ENVIRONMENT HYFFT_DEVICES=host,host,host)

if(HYFFT_WITH_CUDA)
  foreach(name pme_rank_per_gpu pme_gromacs)
    hyfft_example(${name} CUDA::cudart)
    hyfft_test(example_${name} COMMAND ${launcher} 4 $<TARGET_FILE:example_${name}>)
  endforeach()
endif()

if(HYFFT_WITH_FORTRAN)
  add_executable(example_fortran transform.f90)
  target_link_libraries(example_fortran PRIVATE hyfft::fortran)
  hyfft_test(example_fortran COMMAND ${launcher} 2 $<TARGET_FILE:example_fortran>)
  set_tests_properties(example_fortran PROPERTIES PASS_REGULAR_EXPRESSION "peak = 0.500 at 3 -2 5\n")
endif()
