# A test on the virtual GPUs. Its name has no "gpu" in it, since those that have it run alone.
function(hyfft_virtual_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "RANKS" "COMMAND;ENVIRONMENT")
  set(command ${PROJECT_BINARY_DIR}/virtual_gpus/run ${test_COMMAND})
  if(test_RANKS)
    list(PREPEND command ${launcher} ${test_RANKS})
  endif()
  hyfft_test(virtual_${name} COMMAND ${command}
    ENVIRONMENT OMPI_MCA_pml=ob1 OMPI_MCA_ess_singleton_isolated=1 CUDA_VISIBLE_DEVICES=0,1,2,3,4,5,6,7,8,9 ${test_ENVIRONMENT})
endfunction()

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
hyfft_virtual_test(rules COMMAND $<TARGET_FILE:hyfft_virtual_test>)
