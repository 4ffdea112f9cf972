// The kernel between cuFFT's transforms in the baseline of --op pme.
#pragma once

#include <algorithm>
#include <cstdint>

#include "apps/bench/baselines/influence.hpp"
#include "apps/common/cuda.cuh"

namespace app {

constexpr int warp_threads = 32;

/// Each block adds its sums atomically, so larger blocks mean fewer atomics.
template <bool Sums>
constexpr int solve_threads = Sums ? 512 : 256;

/// Divides by multiplying with a precomputed inverse. The divisor must be at least 2.
struct InverseDivisor {
  explicit InverseDivisor(hyfft::Index divisor)
      : value(static_cast<unsigned>(divisor)), inverse(UINT64_MAX / value + 1) {}
  [[nodiscard]] __device__ unsigned quotient(unsigned number) const {
    return static_cast<unsigned>(__umul64hi(number, inverse));
  }

  unsigned value;
  std::uint64_t inverse;
};

/// What a thread loads or stores in one instruction.
template <class Real>
struct alignas(sizeof(float4)) ModeWord {
  static constexpr unsigned count = sizeof(float4) / (2 * sizeof(Real));
  Real reals[count][2];
};

/// Reduces a block's sums by shuffles within each warp, and then adds each to `sums` with one atomic.
template <class Real>
__device__ void add_up_block(Real (&mine)[sum_count], double* sums) {
  __shared__ Real of_warps[solve_threads<true> / warp_threads][sum_count];
#pragma unroll
  for (int i = 0; i < sum_count; ++i) {
    for (int distance = warp_threads / 2; distance > 0; distance /= 2)
      mine[i] += __shfl_down_sync(whole_warp, mine[i], distance);
    if (threadIdx.x % warp_threads == 0) of_warps[threadIdx.x / warp_threads][i] = mine[i];
  }
  __syncthreads();
  if (threadIdx.x >= sum_count) return;
  double sum = 0;
  for (const auto& of_warp : of_warps) sum += of_warp[threadIdx.x];
  atomicAdd(sums + threadIdx.x, sum);
}

/// Treats the spectrum as one flat run of 16-byte words, so that rows of odd length cause neither misaligned
/// accesses nor idle threads.
template <class Real, bool Sums>
__global__ void __launch_bounds__(solve_threads<Sums>)
    solve_words(ModeWord<Real>* spectrum, unsigned words, InverseDivisor row, InverseDivisor rows,
                BaselineInfluence<Real> influence, double* sums) {
  const unsigned step = gridDim.x * solve_threads<Sums>;
  Real mine[sum_count]{};
  unsigned i = blockIdx.x * solve_threads<Sums> + threadIdx.x;
  ModeWord<Real> next{};
  if (i < words) next = spectrum[i];
  for (; i < words; i += step) {
    ModeWord<Real> word = next;
    if (Sums && i + step < words) next = spectrum[i + step];  // in flight during the arithmetic
#pragma unroll
    for (unsigned in_word = 0; in_word < ModeWord<Real>::count; ++in_word) {
      const unsigned mode = i * ModeWord<Real>::count + in_word;
      const unsigned line = row.quotient(mode);
      const unsigned x = rows.quotient(line);
      influence.template solve<Sums>(x, line - x * rows.value, mode - line * row.value, word.reals[in_word],
                                     mine);
    }
    spectrum[i] = word;
    if (!Sums) break;
  }
  if constexpr (Sums) add_up_block(mine, sums);
}

/// Sets up the solve on the current device. `spectrum` must have one finite mode beyond its end. The tables
/// give that mode the frequencies of the first one, so it adds nothing to the sums.
template <class Real, bool Sums>
Work make_solve(const Baseline& baseline, Real* spectrum, cudaStream_t stream) {
  const std::vector<AxisMode<Real>> list = list_axis_modes<Real>(baseline);
  const auto table = device_array<AxisMode<Real>>(static_cast<hyfft::Index>(list.size()));
  check(cudaMemcpyAsync(table.get(), list.data(), list.size() * sizeof(list[0]), cudaMemcpyDefault, stream));
  check(cudaStreamSynchronize(stream));

  // Launch one thread for each word; but with sums, no more blocks than the device runs at one time.
  const auto words =
      static_cast<unsigned>((baseline.modes() + ModeWord<Real>::count - 1) / ModeWord<Real>::count);
  auto blocks = static_cast<int>((words - 1) / solve_threads<Sums> + 1);
  if constexpr (Sums) {
    int device = 0;
    int processors = 0;
    int resident = 0;
    check(cudaGetDevice(&device));
    check(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, device));
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, solve_words<Real, Sums>,
                                                        solve_threads<Sums>, 0));
    blocks = std::min(blocks, processors * resident);
  }
  return [=, owner = table, influence = BaselineInfluence<Real>(baseline, table.get()),
          row = InverseDivisor(baseline.modes_per_row()), rows = InverseDivisor(baseline.size[1]),
          sums = baseline.pme.value().sums] {
    solve_words<Real, Sums><<<blocks, solve_threads<Sums>, 0, stream>>>(
        reinterpret_cast<ModeWord<Real>*>(spectrum), words, row, rows, influence, sums);
    check(cudaGetLastError());
  };
}

}  // namespace app
