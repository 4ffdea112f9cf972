// Makes a spectrum Hermitian, as cuFFT's complex-to-real transforms assume.
#include <algorithm>

#include "kernels/cuda/check.hpp"
#include "kernels/cuda/kernels.hpp"
#include "kernels/cuda/launch.cuh"
#include "kernels/elementwise/hermitian.hpp"

namespace hyfft::cuda {
namespace {

constexpr int block_threads = 256;
constexpr Index max_blocks = Index{1} << 16;

template <class Real>
__global__ __launch_bounds__(block_threads) void project(Real* spectrum, HermitianPlanes planes) {
  const Index step = Index{gridDim.x} * block_threads;
  for (Index number = Index{blockIdx.x} * block_threads + threadIdx.x; number < planes.count();
       number += step)
    planes.project(spectrum, number);
}

template <class Real>
class Projection final : public Kernel {
 public:
  explicit Projection(const TransformShape& shape) : planes_(shape) {}

  void run(LaunchTarget target, const Operands& operands) override {
    const auto blocks =
        static_cast<unsigned>(std::min(divide_up(planes_.count(), block_threads), max_blocks));
    check(launch_kernel(project<Real>, blocks, block_threads, target, operands.stores[0].as<Real>(), planes_),
          "making a spectrum Hermitian");
  }

 private:
  HermitianPlanes planes_;
};

}  // namespace

std::unique_ptr<Kernel> make_hermitian_projection(const TransformShape& shape) {
  return make_in_precision<Projection>(shape.load, shape);
}

}  // namespace hyfft::cuda
