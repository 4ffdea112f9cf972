target_sources(hyfft_objects PRIVATE
  devices.cpp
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
  device/part.cpp
  device/shape.cpp
  device/shared_pages.cpp
  fft/plan/choice.cpp
  fft/plan/cost.cpp
  fft/plan/design.cpp
  fft/plan/fft_plan_builder.cpp
  fft/plan/fft_plans.cpp
  fft/plan/launches.cpp
  fft/plan/pass.cpp
  fft/plan/pass_problem.cpp
  fft/plan/source.cpp
  fft/plan/subarrays.cpp
  host/barrier.cpp
  host/cache_block.cpp
  host/conversion.cpp
  host/host_part.cpp
  host/host_queues.cpp
  host/kernels.cpp
  host/pointwise.cpp
  host/real_as_pairs.cpp
  host/solve.cpp
  host/sweeps.cpp
  pme/influence.cpp)

# The files that NVRTC compiles, as string literals.
set(literals "")
foreach(file fft/device/access.hpp fft/device/arrays.hpp fft/device/block_sums.cuh fft/device/butterfly.hpp
             fft/device/entry.cuh fft/device/fourier_load_store.hpp fft/device/fused_passes.hpp
             fft/device/kernel_config.hpp fft/device/parameters.hpp fft/device/real_butterfly.hpp
             fft/device/real_to_real_load_store.hpp fft/device/solve.hpp fft/device/tile.hpp fft/device/window.hpp
             math/anywhere.hpp math/divisor.hpp math/narrow_pair.hpp math/number.hpp math/pme_line.hpp
             math/unit_root.hpp)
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
    cuda/barrier.cu
    cuda/capture.cpp
    cuda/compiler.cpp
    cuda/conversion.cu
    cuda/copy.cu
    cuda/cuda_part.cpp
    cuda/cufft.cpp
    cuda/driver.cpp
    cuda/graph.cpp
    cuda/graph_builder.cpp
    cuda/hermitian.cu
    cuda/kernel_cache.cpp
    cuda/multiply.cu
    cuda/own_kernel.cpp
    cuda/pointwise.cu
    cuda/signal_handlers.cpp
    cuda/solve.cu
    cuda/square_sum.cu)
  target_compile_definitions(hyfft_objects PRIVATE HYFFT_WITH_CUDA)
  target_link_libraries(hyfft_objects PRIVATE CUDA::cudart CUDA::cufft)
endif()
