// Multiplies a spectrum by a table, for convolutions that hyfft's own FFT does not do.
#include "kernels/cuda/check.hpp"
#include "kernels/cuda/kernels.hpp"
#include "kernels/cuda/launch.cuh"

namespace hyfft::cuda {
namespace {

constexpr int block_threads = 256;
constexpr int modes_per_thread = 4;  // loads in flight before the first store

__device__ float times(float a, float b) { return a * b; }
__device__ double times(double a, double b) { return a * b; }

template <class Complex>
__device__ Complex times(Complex a, decltype(Complex::x) b) {
  return {a.x * b, a.y * b};
}

template <class Complex>
__device__ Complex times(Complex a, Complex b) {
  return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};
}

template <class Real, class Mode, class Factor>
__global__ __launch_bounds__(block_threads) void multiply(const Mode* spectrum, const Factor* table,
                                                          Mode* product, MultiplyShape shape, Real scale) {
  const Index first = Index{blockIdx.x} * (modes_per_thread * block_threads) + threadIdx.x;
  Mode modes[modes_per_thread] = {};
  Factor factors[modes_per_thread] = {};
#pragma unroll
  for (int i = 0; i < modes_per_thread; ++i) {
    const Index at = first + i * block_threads;
    if (at >= shape.count) continue;
    modes[i] = spectrum[at];
    factors[i] = table[shape.in_table(at)];
  }
#pragma unroll
  for (int i = 0; i < modes_per_thread; ++i) {
    const Index at = first + i * block_threads;
    if (at < shape.count) product[at] = times(times(modes[i], scale), factors[i]);
  }
}

template <class Real, class Mode, class Factor>
class Multiply final : public Kernel {
 public:
  explicit Multiply(const MultiplyShape& shape) : shape_(shape), scale_(static_cast<Real>(shape.scale)) {}

  [[nodiscard]] std::string name() const override { return "multiply"; }
  void run(LaunchTarget target, const Operands& operands) override {
    const auto blocks = static_cast<unsigned>(divide_up(shape_.count, modes_per_thread * block_threads));
    check(launch_kernel(multiply<Real, Mode, Factor>, blocks, block_threads, target,
                        operands.loads[0].as<const Mode>(), operands.loads[1].as<const Factor>(),
                        operands.stores[0].as<Mode>(), shape_, scale_),
          "launching a multiplication");
  }

 private:
  MultiplyShape shape_;
  Real scale_;
};

template <class Real, class Complex>
std::unique_ptr<Kernel> make_for(const MultiplyShape& shape) {
  if (is_real(shape.spectrum)) return std::make_unique<Multiply<Real, Real, Real>>(shape);
  if (is_real(shape.table)) return std::make_unique<Multiply<Real, Complex, Real>>(shape);
  return std::make_unique<Multiply<Real, Complex, Complex>>(shape);
}

}  // namespace

std::unique_ptr<Kernel> make_multiply(const MultiplyShape& shape) {
  return is_single(shape.table) ? make_for<float, float2>(shape) : make_for<double, double2>(shape);
}

}  // namespace hyfft::cuda
