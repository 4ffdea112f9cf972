// For functions that the host's compiler, nvcc and NVRTC all read.
#pragma once

#if defined(__CUDACC__) && !defined(__CUDACC_RTC__)
#define HYFFT_ANYWHERE __host__ __device__
#else
#define HYFFT_ANYWHERE
#endif
