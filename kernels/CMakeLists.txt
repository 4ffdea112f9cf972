target_sources(hyfft_objects PRIVATE
  disk_cache.cpp
  files.cpp
  fork.cpp
  shape.cpp
  temporary_name.cpp
  threads.cpp
  compose/compose.cpp
  compose/composer.cpp
  compose/convolution.cpp
  compose/embedding.cpp
  compose/library.cpp
  compose/sequence.cpp
  compose/single_axis.cpp
  compose/slices.cpp
  cuda/copy_tiling.cpp
  cuda/gpu_memory.cpp
  device/devices.cpp
  device/host_memory.cpp
  device/host_part.cpp
  device/host_queues.cpp
  device/part.cpp
  device/shared_pages.cpp
  fft/choice.cpp
  fft/cost.cpp
  fft/design.cpp
  fft/fft_plan_builder.cpp
  fft/fft_plans.cpp
  fft/launches.cpp
  fft/pass.cpp
  fft/pass_problem.cpp
  fft/source.cpp
  fft/subarrays.cpp
  host/cache_block.cpp
  host/conversion.cpp
  host/kernels.cpp
  host/pointwise.cpp
  host/real_as_pairs.cpp
  host/solve.cpp
  host/sweeps.cpp
  pme/influence.cpp)

# The files that NVRTC compiles, as string literals.
set(literals "")
foreach(file anywhere.hpp divisor.hpp fft/access.hpp fft/arrays.hpp fft/block_sums.cuh fft/butterfly.hpp fft/entry.cuh
             fft/fourier_load_store.hpp fft/fused_passes.hpp fft/kernel_config.hpp fft/parameters.hpp
             fft/real_butterfly.hpp fft/real_to_real_load_store.hpp fft/solve.hpp fft/tile.hpp fft/window.hpp
             narrow_pair.hpp number.hpp pme/line.hpp unit_root.hpp)
  file(READ ${file} text)
  string(APPEND literals "{\"kernels/${file}\", R\"source(${text})source\"},\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
endforeach()
file(CONFIGURE OUTPUT embedded_files.inc CONTENT "@literals@" @ONLY)
target_include_directories(hyfft_objects PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

if(HYFFT_WITH_FFTW)
  target_sources(hyfft_objects PRIVATE host/fftw.cpp host/fftw_sharing.cpp)
  target_link_libraries(hyfft_objects PRIVATE PkgConfig::fftw)
else()
  target_sources(hyfft_objects PRIVATE host/no_fftw.cpp)
endif()

if(HYFFT_WITH_CUDA)
  target_sources(hyfft_objects PRIVATE
    cuda/compiler.cpp
    cuda/conversion.cu
    cuda/copy.cu
    cuda/cufft.cpp
    cuda/graph.cpp
    cuda/hermitian.cu
    cuda/kernel_cache.cpp
    cuda/multiply.cu
    cuda/own_kernel.cpp
    cuda/pointwise.cu
    cuda/replay.cpp
    cuda/signal_handlers.cpp
    cuda/solve.cu
    cuda/square_sum.cu
    device/cuda_capture.cpp
    device/cuda_driver.cpp
    device/cuda_part.cpp)
  target_compile_definitions(hyfft_objects PRIVATE HYFFT_WITH_CUDA)
  target_link_libraries(hyfft_objects PRIVATE CUDA::cudart CUDA::cufft)
endif()
