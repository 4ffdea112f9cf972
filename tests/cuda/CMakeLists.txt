# What a caller does with CUDA beside hyfft: graphs, contexts and threads. Some of it resets the GPU, so these
# tests have a program of their own.
add_executable(hyfft_cuda_test
  capture_test.cpp
  cell_test.cpp
  context_test.cpp
  support.cpp
  ../support/pme_reference.cpp
  ../support/reference.cpp)
target_include_directories(hyfft_cuda_test PRIVATE ../..)
target_link_libraries(hyfft_cuda_test PRIVATE hyfft::hyfft CUDA::cudart GTest::gtest ${CMAKE_DL_LIBS})
target_compile_options(hyfft_cuda_test PRIVATE $<$<CONFIG:Release>:-O1>)
hyfft_join_sources(hyfft_cuda_test)
hyfft_test(gpu_beside_cuda COMMAND $<TARGET_FILE:hyfft_cuda_test>)

# The tests of NVRTC, apart from the rest of hyfft_tests, so that .ci/cuda12 has little to build.
add_executable(hyfft_compiler_test EXCLUDE_FROM_ALL ../support/main.cpp ../support/steps.cpp ../unit/compiler_test.cpp)
target_link_libraries(hyfft_compiler_test PRIVATE hyfft_objects CUDA::cudart GTest::gtest)
