find_package(Threads REQUIRED)

# Built as a user builds a program: C99, the public header, the shared library.
function(hyfft_c_program name)
  add_executable(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES C_STANDARD 99 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF)
  target_compile_options(${name} PRIVATE
    -Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes $<$<BOOL:${HYFFT_WERROR}>:-Werror>)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE hyfft::hyfft m)
endfunction()

hyfft_c_program(hyfft_c_test
  atoms_test.c error_test.c fields.c main.c movement_test.c plan_test.c pme_test.c reference.c)
target_link_libraries(hyfft_c_test PRIVATE Threads::Threads)
set_source_files_properties(main.c PROPERTIES COMPILE_DEFINITIONS HYFFT_MACHINES="${PROJECT_SOURCE_DIR}/machines")
foreach(device host gpu)
  foreach(ranks 1 3)
    hyfft_test(c_${device}_${ranks}_ranks COMMAND ${launcher} ${ranks} $<TARGET_FILE:hyfft_c_test> ${device})
  endforeach()
endforeach()

hyfft_c_program(hyfft_c_example ${PROJECT_SOURCE_DIR}/examples/transform.c)
hyfft_test(c_example COMMAND ${launcher} 2 $<TARGET_FILE:hyfft_c_example>)
set_tests_properties(c_example PROPERTIES PASS_REGULAR_EXPRESSION "mean = 1\n")
