// The kernel that NVRTC compiles, with HYFFT_REAL and HYFFT_RECIPES defined: one pass, or a relay of two.
#include "kernels/fft/block_sums.cuh"
#include "kernels/fft/relay.hpp"
#include "kernels/fft/tile.hpp"

namespace hyfft::fft {

using Real = HYFFT_REAL;
constexpr Recipe recipes[] = {HYFFT_RECIPES};
constexpr int last_pass = sizeof recipes / sizeof recipes[0] - 1;
constexpr int threads = recipes[0].threads;
constexpr int cut_arrays =
    (recipes[0].accesses[source].cut_axes != 0) + (recipes[last_pass].accesses[target].cut_axes != 0);
using Given = Parameters<cut_arrays == 0 ? 1 : cut_arrays * max_cells>;

extern __shared__ Complex<Real> shared[];

// From Hopper on, a kernel may start before the one ahead of it in the stream has ended.
HYFFT_INLINE void await_earlier_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// It borrows the tile's first word. A relay never starts early, so its counts have been zeroed by now.
HYFFT_INLINE unsigned draw_ticket(const Relay& relay) {
  auto* drawn = reinterpret_cast<unsigned*>(shared);
  if (threadIdx.x == 0) *drawn = atomicAdd(tickets_of(relay), 1);
  __syncthreads();
  const unsigned ticket = *drawn;
  __syncthreads();
  return ticket;
}

HYFFT_INLINE void await(const Duty& duty) {
  if (threadIdx.x != 0 || duty.awaited == nullptr) return;
  for (unsigned count = 0; count != duty.goal;) {
    asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(count) : "l"(duty.awaited) : "memory");
  }
}

// After a barrier, it speaks for the whole block.
HYFFT_INLINE void announce(const Duty& duty) {
  if (threadIdx.x == 0) asm volatile("red.release.gpu.global.add.u32 [%0], 1;" ::"l"(duty.count) : "memory");
}

// A block loads a PME solve's lattice along with its tile, and keeps it in shared memory. Loaded where it is
// needed, it would hold every block up for one more trip to the L2 cache.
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
  static constexpr Recipe recipe = recipes[Pass];
  static constexpr Phase phase = phase_of(recipe, Number);
  static constexpr Digit digit = recipe.digits[recipe.steps[phase.step].digit];
};

// A barrier stands between two phases. In a relay, one also stands between thread 0's wait and the block's
// first touch of the ring, and between its last touch and thread 0's announcement. Where they can be, these
// are the same.
template <int Pass, int Number>
HYFFT_INLINE void run_phases(Job<Real> job, const Duty& duty) {
  using Now = Fixed<Pass, Number>;
  constexpr Phase phase = Now::phase;
  constexpr bool fills = Pass < last_pass;
  constexpr bool drains = Pass > 0;
  constexpr bool touches_ring = (fills && phase.stores) || (drains && phase.loads);
  constexpr bool turns = phase.flow == there_and_back;
  constexpr bool loads_lattice = phase.loads && Now::recipe.solve.is_on != 0;

  Real lattice_word = 0;
  const auto await_values = [&] {
    if (phase.loads) await_earlier_kernel();
    if constexpr (loads_lattice) {
      lattice_word = load_lattice_word(job.arguments.solve);
      if (turns) share_lattice_word(lattice_word);
      if (turns) __syncthreads();
    }
    if (phase.loads && (fills || drains)) await(duty);
    if (!phase.loads || touches_ring) __syncthreads();
    if (drains && Number == 1) announce(duty);
  };
  constexpr int rounds = (phase.butterflies + threads - 1) / threads;
  constexpr int at_once = phase.loads || (turns && Now::recipe.table_reals != 0) ? rounds : 1;
  const Tile<Real, Now> tile(job);
  HYFFT_UNROLL
  for (int round = 0; round < rounds; round += at_once) {
    tile.template transform<Now::recipe.steps[phase.step].radix, at_once>(threadIdx.x + round * threads, [&] {
      if (round == 0) await_values();
    });
  }

  if constexpr (loads_lattice && !turns) share_lattice_word(lattice_word);
  if constexpr (Now::recipe.solve.sums != 0) {
    if (turns) BlockSums<threads>::add(job.moments);
    if (turns && phase.stores) __syncthreads();
    if (phase.stores) BlockSums<threads>::store(job.arguments.solve.of_blocks[job.tile]);
  }
  if constexpr (phase.loads && Now::recipe.prefetches != 0) {
    Job<Real> next = job;
    next.tile += job.arguments.tiles_ahead;
    if (next.tile < job.arguments.tiles) Tile<Real, Now>(next).prefetch(threadIdx.x);
  }
  if constexpr (!phase.stores) {
    run_phases<Pass, Number + 1>(job, duty);
  } else if (touches_ring) {
    __syncthreads();
    announce(duty);
  }
}

template <int Pass>
HYFFT_INLINE void run_pass(const Given& given, const Duty& duty) {
  pme::Moments moments{};
  Job<Real> job{given.passes[Pass], given.cells, shared, duty.tile, duty.shifts, moments};
  if constexpr (recipes[Pass].solve.is_on != 0) job.lattice = shared_lattice();
  run_phases<Pass, 0>(job, duty);
}

extern "C" __global__ void __launch_bounds__(threads, recipes[0].blocks_per_multiprocessor)
    hyfft_pass(const __grid_constant__ Given given) {
  __builtin_assume(threadIdx.x < threads);
  const Duty duty = last_pass == 0 ? Duty{0, blockIdx.x} : duty_of(given.relay, draw_ticket(given.relay));
  if (duty.pass == 0) {
    run_pass<0>(given, duty);
  } else if (last_pass > 0 && duty.pass == last_pass) {
    run_pass<last_pass>(given, duty);
  }
}

}  // namespace hyfft::fft
