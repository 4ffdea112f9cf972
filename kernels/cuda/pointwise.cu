// The pre- and post-processing of cosine and sine transforms, and the four-step twiddle, for steps that
// hyfft's own FFT does not do.
#include "kernels/cuda/check.hpp"
#include "kernels/cuda/kernels.hpp"
#include "kernels/cuda/launch.cuh"
#include "kernels/elementwise/pointwise.hpp"

namespace hyfft::cuda {
namespace {

constexpr int block_threads = 256;

template <class Work>
__global__ __launch_bounds__(block_threads) void at_each_point(const __grid_constant__ Work work) {
  const Index number = Index{blockIdx.x} * block_threads + threadIdx.x;
  if (number < work.walk.count()) work(work.walk.at(number));
}

template <class Work>
void for_each_point(Work work, LaunchTarget target, const Operands& operands) {
  work.bind(operands);
  const auto blocks = static_cast<unsigned>(divide_up(work.walk.count(), block_threads));
  check(launch_kernel(at_each_point<Work>, blocks, block_threads, target, work), "launching a transform");
}

template <class Real>
class PrePostProcessKernel final : public Kernel {
  using Term = typename PrePostProcessor<Real>::Term;

 public:
  PrePostProcessKernel(const PrePostProcessShape& shape, const std::vector<Term>& table)
      : table_(upload(table.data(), table.size() * sizeof(Term))),
        pre_post_processor_(shape, reinterpret_cast<const Term*>(table_.get())) {}
  explicit PrePostProcessKernel(const PrePostProcessShape& shape)
      : PrePostProcessKernel(shape, PrePostProcessor<Real>::table_of(shape)) {}

  [[nodiscard]] std::string name() const override { return "pre/post-process"; }
  void run(LaunchTarget target, const Operands& operands) override {
    for_each_point(pre_post_processor_, target, operands);
  }

 private:
  std::shared_ptr<const std::byte> table_;
  PrePostProcessor<Real> pre_post_processor_;
};

template <class Real>
class TwiddleKernel final : public Kernel {
 public:
  explicit TwiddleKernel(const TwiddleShape& shape) : twiddle_multiplier_(shape) {}

  [[nodiscard]] std::string name() const override { return "twiddle"; }
  void run(LaunchTarget target, const Operands& operands) override {
    for_each_point(twiddle_multiplier_, target, operands);
  }

 private:
  TwiddleMultiplier<Real> twiddle_multiplier_;
};

}  // namespace

std::unique_ptr<Kernel> make_pre_post_process(const PrePostProcessShape& shape) {
  return make_in_precision<PrePostProcessKernel>(shape.load, shape);
}

std::unique_ptr<Kernel> make_twiddle(const TwiddleShape& shape) {
  return make_in_precision<TwiddleKernel>(shape.element, shape);
}

}  // namespace hyfft::cuda
