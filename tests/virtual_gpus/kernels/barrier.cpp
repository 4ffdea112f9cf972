// The barrier between ranks. The GPU's kernel spins, so its form for the host takes its place.
#include "kernels/host/barrier.hpp"

#include "tests/virtual_gpus/access.hpp"
#include "tests/virtual_gpus/launches.hpp"

namespace virtual_gpus {
namespace {

using hyfft::barrier::Barrier;
using hyfft::barrier::Word;

void check_pointers(const Barrier& barrier) {
  for (const Word* word : {barrier.stamp, barrier.status, barrier.has_given_up})
    check_kernel_pointer(word, sizeof(Word));
  for (int i = 0; i < barrier.raises; ++i) check_kernel_pointer(barrier.raised[i], sizeof(Word));
  for (int i = 0; i < barrier.awaits; ++i) {
    for (const Word* word : {barrier.awaited[i].flag, barrier.awaited[i].status})
      check_kernel_pointer(word, sizeof(Word));
  }
}

Work bind_barrier(dim3 /*blocks*/, dim3 /*threads*/, void** arguments) {
  return [barrier = *static_cast<const Barrier*>(arguments[0]),
          kernel = std::shared_ptr<hyfft::host::BarrierKernel>()]() mutable {
    check_pointers(barrier);
    if (!kernel) {
      kernel = std::make_shared<hyfft::host::BarrierKernel>(barrier);
      kernel->run(hyfft::Stream{}, {});
    }
    return kernel->poll();
  };
}

[[maybe_unused]] const bool is_barrier_listed = list_kernel({"hyfft::cuda::run_barrier("}, bind_barrier);

}  // namespace
}  // namespace virtual_gpus
