// The GPU side of launch.hpp. It is a separate file because nvcc would not accept that header's OpenMP loop.
#include "apps/common/cuda.cuh"
#include "apps/flow/pointwise.hpp"

namespace app {
namespace {

constexpr int block_threads = 256;

template <class Pointwise>
__global__ void run_pointwise(Index count, Pointwise work) {
  if (const Index i = Index{blockIdx.x} * block_threads + threadIdx.x; i < count) work(i);
}

}  // namespace

template <class Pointwise>
void launch_on_gpu(int ordinal, hyfft::Stream stream, Index count, const Pointwise& work) {
  check(cudaSetDevice(ordinal));
  const auto blocks = static_cast<unsigned>(count / block_threads + 1);
  run_pointwise<<<blocks, block_threads, 0, stream>>>(count, work);
  check(cudaGetLastError());
}

template void launch_on_gpu(int, hyfft::Stream, Index, const StartVortex<float>&);
template void launch_on_gpu(int, hyfft::Stream, Index, const StartVortex<double>&);
template void launch_on_gpu(int, hyfft::Stream, Index, const FormStress<float>&);
template void launch_on_gpu(int, hyfft::Stream, Index, const FormStress<double>&);
template void launch_on_gpu(int, hyfft::Stream, Index, const Advance<float>&);
template void launch_on_gpu(int, hyfft::Stream, Index, const Advance<double>&);
template void launch_on_gpu(int, hyfft::Stream, Index, const Weigh<float>&);
template void launch_on_gpu(int, hyfft::Stream, Index, const Weigh<double>&);

}  // namespace app
