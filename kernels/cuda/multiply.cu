// A spectrum times a table, for the convolutions that no fused kernel does.
#include "kernels/cuda/check.hpp"
#include "kernels/cuda/kernels.hpp"
#include "kernels/cuda/launch.cuh"

namespace hyfft::cuda {
namespace {

constexpr int block_threads = 256;
constexpr int modes_per_thread = 4;  // loads in flight before the first store

template <class Complex>
using RealOf = decltype(Complex::x);

template <class Complex>
__device__ Complex times(Complex a, RealOf<Complex> b) {
  return {a.x * b, a.y * b};
}

template <class Complex>
__device__ Complex times(Complex a, Complex b) {
  return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};
}

template <class Complex, class Factor>
__global__ __launch_bounds__(block_threads) void multiply(const Complex* spectrum, const Factor* table,
                                                          Complex* product, MultiplyShape shape,
                                                          RealOf<Complex> scale) {
  const Index first = Index{blockIdx.x} * (modes_per_thread * block_threads) + threadIdx.x;
  Complex modes[modes_per_thread] = {};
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

template <class Complex, class Factor>
class Multiply final : public Kernel {
 public:
  explicit Multiply(const MultiplyShape& shape)
      : shape_(shape), scale_(static_cast<RealOf<Complex>>(shape.scale)) {}

  [[nodiscard]] std::string name() const override { return "multiply"; }
  void run(Stream stream, const Operands& operands) override {
    const auto blocks = static_cast<unsigned>(divide_up(shape_.count, modes_per_thread * block_threads));
    check(launch_kernel(multiply<Complex, Factor>, blocks, block_threads, stream,
                        operands.loads[0].as<const Complex>(), operands.loads[1].as<const Factor>(),
                        operands.stores[0].as<Complex>(), shape_, scale_),
          "launching a multiplication");
  }

 private:
  MultiplyShape shape_;
  RealOf<Complex> scale_;
};

template <class Complex>
std::unique_ptr<Kernel> make_for(const MultiplyShape& shape) {
  if (is_real(shape.table)) return std::make_unique<Multiply<Complex, RealOf<Complex>>>(shape);
  return std::make_unique<Multiply<Complex, Complex>>(shape);
}

}  // namespace

std::unique_ptr<Kernel> make_multiply(const MultiplyShape& shape) {
  return is_single(shape.table) ? make_for<float2>(shape) : make_for<double2>(shape);
}

}  // namespace hyfft::cuda
