# Every folder here holds the files and the examples of one release. README.md says how to add one.

# Builds a file of `examples/` in the folder of `release` as a user does, and runs it as a test.
function(released_example file)
  cmake_parse_arguments(PARSE_ARGV 1 example NEEDS_CUDA "RANKS;PRINTS" ENVIRONMENT)
  if((example_NEEDS_CUDA AND NOT HYFFT_WITH_CUDA) OR (file MATCHES "\\.f90$" AND NOT HYFFT_WITH_FORTRAN)
     OR (file MATCHES "\\.py$" AND NOT HYFFT_BUILD_PYTHON))
    return()
  endif()
  string(MAKE_C_IDENTIFIER released_${release}_${file} name)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/${release}/examples/${file})
  if(file MATCHES "\\.py$")
    find_package(Python REQUIRED COMPONENTS Interpreter)
    set(command ${Python_EXECUTABLE} ${source})
    list(APPEND example_ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
  else()
    add_executable(${name} ${source})
    set_target_properties(${name} PROPERTIES CXX_STANDARD 17 C_STANDARD 99 C_EXTENSIONS OFF)
    target_compile_options(${name} PRIVATE -O0 -Wno-error)  # a warning cannot be cured in a frozen file
    target_link_libraries(${name} PRIVATE hyfft::hyfft m)
    if(file MATCHES "\\.f90$")
      target_link_libraries(${name} PRIVATE hyfft::fortran)
    elseif(example_NEEDS_CUDA)
      target_link_libraries(${name} PRIVATE CUDA::cudart)
    endif()
    set(command $<TARGET_FILE:${name}>)
  endif()
  hyfft_test(${name} COMMAND ${launcher} ${example_RANKS} ${command} ENVIRONMENT ${example_ENVIRONMENT})
  if(example_PRINTS)
    set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION "${example_PRINTS}")
  endif()
endfunction()

file(GLOB lists CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */examples.cmake)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH release)
  include(${list})
endforeach()

if(HYFFT_BUILD_APPS)
  hyfft_test(released_files
    COMMAND ${HYFFT_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_files.py
    ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/program TEST_PROGRAM=$<TARGET_FILE:hyfft_program>
                TEST_MPIEXEC=${MPIEXEC_EXECUTABLE} OMPI_MCA_pml=ob1 OMPI_MCA_ess_singleton_isolated=1 UCX_LOG_LEVEL=error)
endif()
