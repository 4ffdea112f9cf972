# Virtual GPUs: one library that poses as CUDA's driver and runtime, NVRTC, NVML, cuFFT, NCCL and a CUDA-aware MPI.
add_library(hyfft_virtual_gpus SHARED
  access.cpp
  captures.cpp
  contexts.cpp
  copies.cpp
  cufft.cpp
  cufft_planners.cpp
  cufft_transform.cpp
  devices.cpp
  events.cpp
  graph_launches.cpp
  graphs.cpp
  launches.cpp
  machine.cpp
  memory.cpp
  modules.cpp
  mpi.cpp
  nccl.cpp
  nccl_channels.cpp
  nvml.cpp
  nvrtc.cpp
  pages.cpp
  rules.cpp
  scheduler.cpp
  streams.cpp
  kernels/barrier.cpp
  kernels/kernels.cpp
  kernels/threads.cpp
  $<TARGET_OBJECTS:hyfft_references>)
set_target_properties(hyfft_virtual_gpus PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(hyfft_virtual_gpus PRIVATE hyfft_mpi fmt::fmt)
target_include_directories(hyfft_virtual_gpus PRIVATE ../.. ../../include)
target_include_directories(hyfft_virtual_gpus SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR} ${CUDAToolkit_INCLUDE_DIRS})
# Most of it only keeps books, and is not worth optimising.
target_compile_options(hyfft_virtual_gpus PRIVATE -O0 -ffunction-sections -fdata-sections)
set_source_files_properties(kernels/kernels.cpp PROPERTIES
  COMPILE_OPTIONS "$<$<CONFIG:Release>:-O1>;-fno-strict-aliasing;-Wno-unknown-pragmas")

# The host's compiler gets the .cu files without their launches, CUB and Thrust, each in a namespace of its own. The
# linker then drops their host code, which nothing calls.
file(GLOB_RECURSE cuda_files ${PROJECT_SOURCE_DIR}/kernels/*.cu ${PROJECT_SOURCE_DIR}/apps/*.cu)
list(FILTER cuda_files EXCLUDE REGEX /barrier.cu$)
set(joined "")
foreach(file ${PROJECT_SOURCE_DIR}/apps/bench/baselines/solve_kernel.cuh ${cuda_files})
  file(READ ${file} text)
  string(REGEX REPLACE "<<<[^\n]*>>>|#pragma once|#include <cub/[^\n]*|#include <thrust/[^\n]*|#include [^\n]*solve_kernel.cuh." "" text "${text}")
  if(file MATCHES "([a-z_]+)\\.cu$")
    string(REGEX REPLACE "\n(namespace [a-z:]+) {" "\n\\1::file_${CMAKE_MATCH_1} {" text "${text}")
  endif()
  string(APPEND joined "${text}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
endforeach()
file(CONFIGURE OUTPUT cuda_files.inc CONTENT "@joined@" @ONLY)

# It is found under each library's name, in a folder of its own.
set(folder ${PROJECT_BINARY_DIR}/virtual_gpus)
set_target_properties(hyfft_virtual_gpus PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${folder})
target_link_options(hyfft_virtual_gpus PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,--gc-sections,-Bsymbolic,--no-undefined)
set_property(TARGET hyfft_virtual_gpus PROPERTY LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
file(MAKE_DIRECTORY ${folder})
foreach(name cudart.so.13 nvrtc.so.13 cufft.so.12 nccl.so.2 nvidia-ml.so.1)
  file(CREATE_LINK libcuda.so.1 ${folder}/lib${name} SYMBOLIC)
endforeach()
configure_file(run.sh ${folder}/run COPYONLY)

add_subdirectory(tests)
