// The kernel of hyfft's own FFT: a mixed-radix Cooley-Tukey transform of one tile per block, in registers and
// shared memory. NVRTC compiles it with HYFFT_REAL and HYFFT_CONFIGS defined, for one pass or for two fused
// passes.
#include "kernels/fft/device/block_sums.cuh"
#include "kernels/fft/device/fused_passes.hpp"
#include "kernels/fft/device/tile.hpp"

namespace hyfft::fft {

using Real = HYFFT_REAL;
constexpr KernelConfig configs[] = {HYFFT_CONFIGS};
constexpr int last_pass = sizeof configs / sizeof configs[0] - 1;
constexpr int threads = configs[0].threads;
constexpr int cut_arrays =
    (configs[0].accesses[source].cut_axes != 0) + (configs[last_pass].accesses[target].cut_axes != 0);
using Given = Parameters<cut_arrays == 0 ? 1 : cut_arrays * max_subarrays>;

extern __shared__ Complex<Real> shared[];

// From Hopper on, a kernel may start before the one ahead of it in the stream has ended.
HYFFT_INLINE void await_earlier_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// Numbers the blocks in the order in which they start. The first word of shared memory, which holds no data
// yet, broadcasts the index. A fused launch never starts early, so its counts have been zeroed by now.
HYFFT_INLINE unsigned take_block_index(const FusedPasses& fused) {
  auto* shared_index = reinterpret_cast<unsigned*>(shared);
  if (threadIdx.x == 0) *shared_index = atomicAdd(block_counter_of(fused), 1);
  __syncthreads();
  const unsigned block_index = *shared_index;
  __syncthreads();
  return block_index;
}

HYFFT_INLINE void await(const BlockWork& block_work) {
  if (threadIdx.x != 0 || block_work.awaited == nullptr) return;
  for (unsigned count = 0; count != block_work.goal;) {
    asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(count) : "l"(block_work.awaited) : "memory");
  }
}

// Tells other blocks that this one is done with the ring. It must follow a barrier, since thread 0 signals
// for the whole block.
HYFFT_INLINE void announce(const BlockWork& block_work) {
  if (threadIdx.x == 0)
    asm volatile("red.release.gpu.global.add.u32 [%0], 1;" ::"l"(block_work.count) : "memory");
}

// A block loads a PME solve's lattice along with its tile, and keeps it in shared memory. If it were loaded
// only where it is needed, every block would stall for one more access to the L2 cache.
constexpr int lattice_words = sizeof(pme::Lattice<Real>) / sizeof(Real);

HYFFT_INLINE pme::Lattice<Real>* shared_lattice() {
  __shared__ __align__(16) Real words[lattice_words];
  return reinterpret_cast<pme::Lattice<Real>*>(words);
}

HYFFT_INLINE Real load_lattice_word(const Solving& solve) {
  return load_data(static_cast<const Real*>(solve.lattice) + threadIdx.x % lattice_words);
}

HYFFT_INLINE void share_lattice_word(Real word) {
  if (threadIdx.x < lattice_words) reinterpret_cast<Real*>(shared_lattice())[threadIdx.x] = word;
}

template <int Pass, int Number>
struct Fixed {
  static constexpr KernelConfig config = configs[Pass];
  static constexpr Phase phase = phase_of(config, Number);
  static constexpr Digit digit = config.digits[config.steps[phase.step].digit];
};

// Runs phase `Number` of a pass and all later ones, with a barrier between each two. Fused passes also need a
// barrier between thread 0's wait and the block's first access to the ring, and one between its last access
// and thread 0's announcement. Where it can, one barrier serves both purposes.
template <int Pass, int Number>
HYFFT_INLINE void run_phases(BlockContext<Real> context, const BlockWork& block_work) {
  using Now = Fixed<Pass, Number>;
  constexpr Phase phase = Now::phase;
  constexpr bool fills = Pass < last_pass;
  constexpr bool drains = Pass > 0;
  constexpr bool touches_ring = (fills && phase.stores) || (drains && phase.loads);
  constexpr bool convolves = phase.flow == there_and_back;
  constexpr bool loads_lattice = phase.loads && Now::config.solve.is_on != 0;

  Real lattice_word = 0;
  const auto await_values = [&] {
    if (phase.loads) await_earlier_kernel();
    if constexpr (loads_lattice) {
      lattice_word = load_lattice_word(context.arguments.solve);
      if (convolves) share_lattice_word(lattice_word);
      if (convolves) __syncthreads();
    }
    if (phase.loads && (fills || drains)) await(block_work);
    if (!phase.loads || touches_ring) __syncthreads();
    if (drains && Number == 1) announce(block_work);
  };
  constexpr int rounds = (phase.butterflies + threads - 1) / threads;
  constexpr int at_once = phase.loads || (convolves && Now::config.table_reals != 0) ? rounds : 1;
  const TilePhase<Real, Now> tile(context);
  HYFFT_UNROLL
  for (int round = 0; round < rounds; round += at_once) {
    tile.template transform<Now::config.steps[phase.step].radix, at_once>(threadIdx.x + round * threads, [&] {
      if (round == 0) await_values();
    });
  }

  if constexpr (loads_lattice && !convolves) share_lattice_word(lattice_word);
  if constexpr (Now::config.solve.sums != 0) {
    if (convolves) BlockSums<threads>::add(context.moments);
    if (convolves && phase.stores) __syncthreads();
    if (phase.stores) BlockSums<threads>::store(context.arguments.solve.of_blocks[context.tile]);
  }
  if constexpr (phase.loads && Now::config.prefetches != 0) {
    BlockContext<Real> next = context;
    next.tile += context.arguments.tiles_ahead;
    if (next.tile < context.arguments.tiles) TilePhase<Real, Now>(next).prefetch(threadIdx.x);
  }
  if constexpr (!phase.stores) {
    run_phases<Pass, Number + 1>(context, block_work);
  } else if (touches_ring) {
    __syncthreads();
    announce(block_work);
  }
}

template <int Pass>
HYFFT_INLINE void run_pass(const Given& given, const BlockWork& block_work) {
  pme::Moments moments{};
  BlockContext<Real> context{given.passes[Pass], given.subarrays,   shared,
                             block_work.tile,    block_work.shifts, moments};
  if constexpr (configs[Pass].solve.is_on != 0) context.lattice = shared_lattice();
  run_phases<Pass, 0>(context, block_work);
}

extern "C" __global__ void __launch_bounds__(threads, configs[0].blocks_per_multiprocessor)
    hyfft_pass(const __grid_constant__ Given given) {
  __builtin_assume(threadIdx.x < threads);
  const BlockWork block_work =
      last_pass == 0 ? BlockWork{0, blockIdx.x} : block_work_of(given.fused, take_block_index(given.fused));
  if (block_work.pass == 0) {
    run_pass<0>(given, block_work);
  } else if (last_pass > 0 && block_work.pass == last_pass) {
    run_pass<last_pass>(given, block_work);
  }
}

}  // namespace hyfft::fft
