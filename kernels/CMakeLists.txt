target_sources(hyfft_objects PRIVATE
  shape.cpp
  cuda/copy_tiling.cpp
  device/devices.cpp
  device/host_part.cpp
  device/host_queues.cpp
  device/part.cpp
  host/kernels.cpp)

if(HYFFT_WITH_FFTW)
  target_sources(hyfft_objects PRIVATE host/fftw.cpp)
  target_link_libraries(hyfft_objects PRIVATE PkgConfig::fftw)
else()
  target_sources(hyfft_objects PRIVATE host/no_fftw.cpp)
endif()

if(HYFFT_WITH_CUDA)
  target_sources(hyfft_objects PRIVATE
    cuda/copy.cu
    cuda/cufft.cpp
    cuda/hermitian.cu
    cuda/square_sum.cu
    device/cuda_driver.cpp
    device/cuda_part.cpp)
  target_compile_definitions(hyfft_objects PRIVATE HYFFT_WITH_CUDA)
  target_link_libraries(hyfft_objects PRIVATE CUDA::cudart CUDA::cufft)
endif()
