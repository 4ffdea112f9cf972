// For functions that run on the host and on a GPU.
#pragma once

#ifdef __CUDACC__
#define HYFFT_ANYWHERE __host__ __device__
#else
#define HYFFT_ANYWHERE
#endif
