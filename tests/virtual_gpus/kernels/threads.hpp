// Runs a grid of CUDA threads on the calling thread, one after another. A thread that reaches a barrier keeps
// its stack, and goes on when all of its block's threads have arrived.
#pragma once

#include <vector_types.h>

#include <functional>

// NOLINTBEGIN(readability-identifier-naming): CUDA's names
inline uint3 threadIdx;
inline uint3 blockIdx;
inline uint3 blockDim;
inline uint3 gridDim;
// NOLINTEND(readability-identifier-naming)

namespace virtual_gpus {

void run_grid(dim3 blocks, dim3 threads, const std::function<void()>& kernel);
void wait_for_block();

}  // namespace virtual_gpus
