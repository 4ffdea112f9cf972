# Virtual GPUs: one library that poses as CUDA's driver and runtime, NVRTC, NVML, cuFFT, NCCL and a CUDA-aware MPI.
add_library(hyfft_virtual_gpus SHARED
  access.cpp
  captures.cpp
  contexts.cpp
  copies.cpp
  cufft.cpp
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
  unsupported.cpp
  kernels/threads.cpp
  ../../kernels/host/barrier.cpp
  ../support/interpreter.cpp
  ../support/reference.cpp)
set(kernels
  kernels/barrier.cpp
  kernels/bench.cpp
  kernels/conversion.cpp
  kernels/copy.cpp
  kernels/flow.cpp
  kernels/hermitian.cpp
  kernels/multiply.cpp
  kernels/pme.cpp
  kernels/pointwise.cpp
  kernels/solve.cpp
  kernels/square_sum.cpp)
target_sources(hyfft_virtual_gpus PRIVATE ${kernels})
set_target_properties(hyfft_virtual_gpus PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0) #TEMP
# Most of it only keeps books, and is not worth optimising.
target_compile_options(hyfft_virtual_gpus PRIVATE -O0 -ffunction-sections -fdata-sections)
set_source_files_properties(${kernels} cufft_transform.cpp kernels/threads.cpp ../support/reference.cpp
  PROPERTIES COMPILE_OPTIONS "-O1;-fno-strict-aliasing")
set_source_files_properties(unsupported.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# The host's compiler gets each .cu file without its launches and without CUB and Thrust. The linker then drops
# the file's host code, which nothing calls.
file(GLOB_RECURSE cuda_files RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/kernels/*.cu ${PROJECT_SOURCE_DIR}/apps/*.cu*)
foreach(file ${cuda_files})
  file(READ ${PROJECT_SOURCE_DIR}/${file} text)
  string(REGEX REPLACE "<<<[^\n]*>>>|#include <(cub|thrust)/[^\n]*" "" text "${text}")
  string(REGEX REPLACE "(#include \"apps/[^\n]*\\.cuh)" "\\1.inc" text "${text}")
  file(CONFIGURE OUTPUT for_host/${file}.inc CONTENT "@text@" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${file})
endforeach()
target_include_directories(hyfft_virtual_gpus PRIVATE ../.. ../../include)
target_include_directories(hyfft_virtual_gpus SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/for_host ${CUDAToolkit_INCLUDE_DIRS})
target_compile_options(hyfft_virtual_gpus PRIVATE -Wno-unknown-pragmas)
target_link_libraries(hyfft_virtual_gpus PRIVATE hyfft_mpi fmt::fmt)

# It is found under each library's name, in a folder of its own.
math(EXPR cufft_major "${CUDAToolkit_VERSION_MAJOR} - 1")
configure_file(exports.map.in exports.map @ONLY)
target_link_options(hyfft_virtual_gpus PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map,--gc-sections,-Bsymbolic,--no-undefined)
set(folder ${PROJECT_BINARY_DIR}/virtual_gpus)
set_target_properties(hyfft_virtual_gpus PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${folder})
file(MAKE_DIRECTORY ${folder})
foreach(name cudart.so.${CUDAToolkit_VERSION_MAJOR} nvrtc.so.${CUDAToolkit_VERSION_MAJOR} cufft.so.${cufft_major} nccl.so.2
             nvidia-ml.so.1)
  file(CREATE_LINK libcuda.so.1 ${folder}/lib${name} SYMBOLIC)
endforeach()

add_subdirectory(tests)
