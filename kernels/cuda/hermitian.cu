// NumPy's rule for complex-to-real transforms. cuFFT assumes Hermitian input, and what it does with any other
// depends on the length; so the two planes that hold both k and -k are made Hermitian first.
#include <algorithm>

#include "kernels/cuda/check.hpp"
#include "kernels/cuda/kernels.hpp"
#include "kernels/cuda/launch.cuh"

namespace hyfft::cuda {
namespace {

constexpr int block_threads = 256;
constexpr Index max_blocks = Index{1} << 16;

struct Planes {
  Loop batch, outer, inner;  // outer and inner are the other transformed axes
  Loop edges;                // from the zero plane to the Nyquist plane, if there is one
  Index count;
};

template <class Complex>
__global__ __launch_bounds__(block_threads) void project(Complex* spectrum, Planes planes) {
  const Index step = Index{gridDim.x} * block_threads;
  for (Index flat = Index{blockIdx.x} * block_threads + threadIdx.x; flat < planes.count; flat += step) {
    Index rest = flat;
    Index here = 0;
    Index mirror = 0;
    const auto descend = [&](const Loop& loop, bool is_transformed) {
      const Index k = rest % loop.extent;
      rest /= loop.extent;
      here += k * loop.load_stride;
      mirror += (is_transformed && k != 0 ? loop.extent - k : k) * loop.load_stride;
    };
    descend(planes.edges, false);
    descend(planes.inner, true);
    descend(planes.outer, true);
    descend(planes.batch, false);
    if (here > mirror) continue;  // one thread serves both of a pair
    const Complex a = spectrum[here];
    const Complex b = spectrum[mirror];
    const Complex mean{(a.x + b.x) / 2, (a.y - b.y) / 2};
    spectrum[mirror] = {mean.x, -mean.y};
    spectrum[here] = mean;
  }
}

template <class Complex>
class Projection final : public Kernel {
 public:
  explicit Projection(const TransformShape& shape) {
    const Nest& axes = shape.axes;
    const Index length = axes.back().extent;
    planes_.batch = shape.batch;
    if (axes.size() > 2) planes_.outer = axes[axes.size() - 3];
    if (axes.size() > 1) planes_.inner = axes[axes.size() - 2];
    planes_.edges = {length % 2 == 0 ? 2 : 1, length / 2};
    planes_.count = volume({planes_.batch, planes_.outer, planes_.inner, planes_.edges});
  }

  void run(Stream stream, const Operands& operands) override {
    const auto blocks = static_cast<unsigned>(std::min(divide_up(planes_.count, block_threads), max_blocks));
    check(launch_kernel(project<Complex>, blocks, block_threads, stream, operands.stores[0].as<Complex>(),
                        planes_),
          "making a spectrum Hermitian");
  }

 private:
  Planes planes_{};
};

}  // namespace

std::unique_ptr<Kernel> make_hermitian_projection(const TransformShape& shape) {
  if (is_single(shape.load)) return std::make_unique<Projection<float2>>(shape);
  return std::make_unique<Projection<double2>>(shape);
}

}  // namespace hyfft::cuda
