// The barrier between ranks as a kernel of one block, with a thread for each flag.
#include "kernels/cuda/check.hpp"
#include "kernels/cuda/kernels.hpp"
#include "kernels/cuda/launch.cuh"

namespace hyfft::cuda {
namespace {

using barrier::Barrier;
using barrier::Word;

constexpr int barrier_threads = 128;  // the others only fill the buffers

__device__ Word nanoseconds() {
  Word time = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

// Returns 0 once the flag is raised, or else the status with which to give up.
__device__ Word await_flag(const Barrier& barrier, int i, Word stamp) {
  constexpr int polls_per_diagnosis = 256;
  for (Word start = 0;;) {
    for (int poll = 0; poll < polls_per_diagnosis; ++poll) {
      if (barrier.is_raised(i, stamp)) return 0;
    }
    const Word now = nanoseconds();
    if (start == 0 || now < start) start = now;
    if (const Word why = barrier.diagnose(i, stamp, now - start); why != 0) return why;
  }
}

// It never lets the next kernel start early. That kernel's blocks would hold the multiprocessors, which the
// ranks that it waits for may need.
__global__ __launch_bounds__(barrier_threads) void run_barrier(const __grid_constant__ Barrier barrier) {
  __shared__ Word stamp;
  __shared__ unsigned long long why;
  const int i = static_cast<int>(threadIdx.x);
  await_earlier_kernel();
  if (i == 0) {
    stamp = barrier.begin();
    why = 0;
  }
  __syncthreads();
  if (stamp != 0) {
    if (i < barrier.raises) barrier.raise(i, stamp);
    __syncwarp();
    if (const Word mine = i < barrier.awaits ? await_flag(barrier, i, stamp) : 0; mine != 0)
      atomicCAS(&why, 0, mine);
    __syncthreads();
    if (why == 0) return;
    if (i == 0) barrier.give_up(why);
    __threadfence_system();
    __syncthreads();
  }
  auto* const words = reinterpret_cast<uint4*>(barrier.buffers);
  for (std::size_t word = i; word < barrier.buffer_bytes / sizeof(uint4); word += barrier_threads)
    words[word] = {~0U, ~0U, ~0U, ~0U};
}

class BarrierKernel final : public Kernel {
 public:
  explicit BarrierKernel(const Barrier& barrier)
      : barrier_(barrier), start_(load_for_early_start(run_barrier)) {}

  void run(LaunchTarget target, const Operands& /*operands*/) override {
    check(launch_kernel(start_, run_barrier, 1, barrier_threads, target, barrier_), "launching a barrier");
  }

 private:
  Barrier barrier_;
  Start start_;
};

}  // namespace

std::unique_ptr<Kernel> make_barrier(const Barrier& barrier) {
  return std::make_unique<BarrierKernel>(barrier);
}

}  // namespace hyfft::cuda
