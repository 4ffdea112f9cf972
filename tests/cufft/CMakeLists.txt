function(hyfft_cufft_test_library name source)
  add_library(${name} SHARED ${source})
  target_compile_options(${name} PRIVATE -Wall -Wextra -Wshadow $<$<BOOL:${HYFFT_WERROR}>:-Werror>)
  target_compile_definitions(${name} PRIVATE _GNU_SOURCE)
  target_include_directories(${name} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(${name} PRIVATE ${ARGN})
endfunction()

set(python ${HYFFT_PYTHON} -B)
set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(preload $<TARGET_FILE:hyfft_cufft>)
set(real_cudart TEST_CUDART=$<TARGET_FILE:CUDA::cudart>)
hyfft_test(cufft_gpu COMMAND env LD_PRELOAD=${preload} ${python} ${here}/test_plans.py
  ENVIRONMENT ${real_cudart} TEST_CUFFT=$<TARGET_FILE:CUDA::cufft>)
if(NOT TARGET hyfft_cufftmp)
  return()
endif()

hyfft_cufft_test_library(hyfft_world world.c hyfft_cufftmp MPI::MPI_CXX)
target_include_directories(hyfft_world PRIVATE ${PROJECT_BINARY_DIR}/cufftmp/include/cufftmp)
set(cufftmp TEST_CUFFT=$<TARGET_FILE:hyfft_cufftmp> TEST_WORLD=$<TARGET_FILE:hyfft_world>)
hyfft_test(cufftmp_gpu_4_ranks COMMAND ${launcher} 4 ${python} ${here}/test_ranks.py ENVIRONMENT ${real_cudart} ${cufftmp})
if(NOT TARGET hyfft_virtual_gpus)
  return()
endif()

# A cuFFT of CUDA 12, in a folder where nothing else finds it.
hyfft_cufft_test_library(hyfft_mock_cufft mock_cufft.c)
set_target_properties(hyfft_mock_cufft PROPERTIES
  OUTPUT_NAME cufft SOVERSION 11 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_options(hyfft_mock_cufft PRIVATE LINKER:--version-script=${here}/mock_cufft.map)
hyfft_cufft_test_library(hyfft_module_of_cuda_12 linked_module.c hyfft_mock_cufft ${CMAKE_DL_LIBS})
hyfft_cufft_test_library(hyfft_module_of_cuda_13 linked_module.c CUDA::cufft ${CMAKE_DL_LIBS})

set(virtual TEST_CUDART=libcudart.so.13 TEST_CUFFT=libcufft.so.12)
set(preloaded env "LD_PRELOAD=${preload} libcuda.so.1" ${python})
hyfft_virtual_test(cufft_plans 1 COMMAND ${preloaded} ${here}/test_plans.py ENVIRONMENT ${virtual})
hyfft_virtual_test(cufft_preload 1 COMMAND ${preloaded} ${here}/test_preload.py
  ENVIRONMENT ${virtual} TEST_MOCK=$<TARGET_FILE:hyfft_mock_cufft>
              TEST_MODULES=$<TARGET_FILE:hyfft_module_of_cuda_12>:$<TARGET_FILE:hyfft_module_of_cuda_13>)

set(virtual TEST_CUDART=libcudart.so.13 ${cufftmp})
hyfft_virtual_test(cufftmp_plans 1 COMMAND ${python} ${here}/test_plans.py ENVIRONMENT ${virtual} TEST_SEED=1)
hyfft_virtual_test(cufftmp_4_ranks 4 COMMAND ${python} ${here}/test_ranks.py ENVIRONMENT ${virtual} VIRTUAL_MOST_OPEN=1)
hyfft_virtual_test(cufftmp_3_ranks_by_mpi 3 COMMAND ${python} ${here}/test_ranks.py
  ENVIRONMENT ${virtual} HYFFT_IPC_RANKS=1 TEST_SEED=1)
