// For functions that run on the host and on a GPU.
#pragma once

#ifdef __CUDACC__
#define HYFFT_ANYWHERE __host__ __device__
#else
#define HYFFT_ANYWHERE
#endif

// On a GPU, an array stays in registers only if the loops that index it are unrolled.
#ifdef __CUDA_ARCH__
#define HYFFT_PRAGMA(text) _Pragma(#text)
#define HYFFT_UNROLL(times) HYFFT_PRAGMA(unroll(times))
#else
#define HYFFT_UNROLL(times)
#endif
