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
  fft/device/array.cpp
  fft/device/bluestein.cpp
  fft/device/butterfly.cpp
  fft/device/design.cpp
  fft/device/ends.cpp
  fft/device/exchange.cpp
  fft/device/hermitian.cpp
  fft/device/kernel.cpp
  fft/device/narrow.cpp
  fft/device/pass_writer.cpp
  fft/device/radix_step.cpp
  fft/device/real_to_real.cpp
  fft/device/solve.cpp
  fft/device/tensor_copy.cpp
  fft/device/tile_map.cpp
  fft/device/twiddles.cpp
  fft/plan/choice.cpp
  fft/plan/cost.cpp
  fft/plan/designs.cpp
  fft/plan/factoring.cpp
  fft/plan/fft_plan_builder.cpp
  fft/plan/fft_plans.cpp
  fft/plan/launches.cpp
  fft/plan/radices.cpp
  fft/plan/shared_layout.cpp
  fft/plan/subarrays.cpp
  fft/plan/work.cpp
  host/atoms.cpp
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
  pme/influence.cpp
  pme/mesh.cpp
  pme/parameters.cpp
  ptx/function.cpp
  ptx/integer.cpp
  ptx/memory.cpp
  ptx/predicate.cpp
  ptx/real.cpp
  ptx/synchronization.cpp
  ptx/tables.cpp)

if(HYFFT_WITH_FFTW)
  target_sources(hyfft_objects PRIVATE host/fftw.cpp host/fftw_sharing.cpp)
  target_link_libraries(hyfft_objects PRIVATE PkgConfig::fftw)
else()
  target_sources(hyfft_objects PRIVATE host/no_fftw.cpp)
endif()

if(HYFFT_WITH_CUDA)
  target_sources(hyfft_objects PRIVATE
    cuda/add.cu
    cuda/barrier.cu
    cuda/capture.cpp
    cuda/compiler.cpp
    cuda/conversion.cu
    cuda/copy.cu
    cuda/cuda_part.cpp
    cuda/cufft.cpp
    cuda/driver.cpp
    cuda/gather.cu
    cuda/graph.cpp
    cuda/graph_builder.cpp
    cuda/hermitian.cu
    cuda/kernel_cache.cpp
    cuda/multiply.cu
    cuda/own_kernel.cpp
    cuda/pointwise.cu
    cuda/signal_handlers.cpp
    cuda/solve.cu
    cuda/spread.cu
    cuda/square_sum.cu)
  target_compile_definitions(hyfft_objects PRIVATE HYFFT_WITH_CUDA)
  target_link_libraries(hyfft_objects PRIVATE CUDA::cudart CUDA::cufft)
endif()
