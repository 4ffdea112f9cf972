// The kernel that NVRTC compiles, with HYFFT_REAL and HYFFT_RECIPE defined.
#include "kernels/fft/tile.hpp"

namespace hyfft::fft {

constexpr Recipe recipe{HYFFT_RECIPE};
constexpr int rows = recipe.lengths[1] * recipe.lengths[2];
constexpr int rounds_for(int items) { return (items + recipe.threads - 1) / recipe.threads; }
constexpr int untangle_rounds = rounds_for(recipe.lengths[0] / 2 * rows);

template <int First, int Last>
HYFFT_INLINE void run_steps(const Tile<HYFFT_REAL>& tile) {
  if constexpr (First < Last) {
    constexpr int radix = recipe.digits[recipe.steps[First].digit].extent;
    constexpr int rounds = rounds_for(recipe.lengths[0] * rows / radix);
    constexpr int at_once = First == 0 && recipe.kind != complex_to_real ? rounds : 1;
    if (First > 0) __syncthreads();
    HYFFT_UNROLL
    for (int round = 0; round < rounds; round += at_once) {
      tile.transform<radix, at_once>(First, threadIdx.x + round * recipe.threads);
    }
    run_steps<First + 1, Last>(tile);
  }
}

extern "C" __global__ void __launch_bounds__(recipe.threads, recipe.blocks_per_multiprocessor)
    hyfft_pass(const __grid_constant__ Arguments arguments) {
  extern __shared__ Complex<HYFFT_REAL> shared[];
  static constexpr Recipe constants = recipe;  // a copy that device code may refer to
  __builtin_assume(threadIdx.x < recipe.threads);
  const Tile<HYFFT_REAL> tile(constants, arguments, blockIdx.x, shared);
  if constexpr (recipe.kind == complex_to_real) {
    constexpr int at_once = untangle_rounds < 8 ? untangle_rounds : 8;  // more would spill registers
    HYFFT_UNROLL
    for (int round = 0; round < untangle_rounds; round += at_once)
      tile.untangle<at_once>(threadIdx.x + round * recipe.threads);
    for (int row = threadIdx.x; row < rows; row += recipe.threads) tile.untangle_ends(row);
    __syncthreads();
  }
  run_steps<0, 1>(tile);
  if (const unsigned next = blockIdx.x + arguments.resident_blocks;
      recipe.prefetches != 0 && next < gridDim.x) {
    Tile<HYFFT_REAL>(constants, arguments, next, shared).prefetch(threadIdx.x);
  }
  run_steps<1, recipe.step_count>(tile);
  if constexpr (recipe.kind == real_to_complex) {
    __syncthreads();
    for (int row = threadIdx.x; row < rows; row += recipe.threads) tile.untangle_ends(row);
    HYFFT_UNROLL
    for (int round = 0; round < untangle_rounds; ++round)
      tile.untangle<1>(threadIdx.x + round * recipe.threads);
  }
}

}  // namespace hyfft::fft
