// For functions that both the host and a GPU run.
#pragma once

#ifdef __CUDACC__
#define APP_ANYWHERE __host__ __device__ __forceinline__
#else
#define APP_ANYWHERE inline
#endif
