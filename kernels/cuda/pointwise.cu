// Mixing and twisting, for the steps that no fused kernel does.
#include "kernels/cuda/check.hpp"
#include "kernels/cuda/kernels.hpp"
#include "kernels/cuda/launch.cuh"
#include "kernels/pointwise.hpp"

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
class Mix final : public Kernel {
  using Term = typename Mixer<Real>::Term;

 public:
  Mix(const MixShape& shape, const std::vector<Term>& table)
      : table_(upload(table.data(), table.size() * sizeof(Term))),
        mixer_(shape, reinterpret_cast<const Term*>(table_.get())) {}
  explicit Mix(const MixShape& shape) : Mix(shape, Mixer<Real>::table_of(shape)) {}

  [[nodiscard]] std::string name() const override { return "mix"; }
  void run(LaunchTarget target, const Operands& operands) override {
    for_each_point(mixer_, target, operands);
  }

 private:
  std::shared_ptr<const std::byte> table_;
  Mixer<Real> mixer_;
};

template <class Real>
class Twisting final : public Kernel {
 public:
  explicit Twisting(const TwistShape& shape) : twister_(shape) {}

  [[nodiscard]] std::string name() const override { return "twist"; }
  void run(LaunchTarget target, const Operands& operands) override {
    for_each_point(twister_, target, operands);
  }

 private:
  Twister<Real> twister_;
};

}  // namespace

std::unique_ptr<Kernel> make_mix(const MixShape& shape) { return make_in_precision<Mix>(shape.load, shape); }

std::unique_ptr<Kernel> make_twist(const TwistShape& shape) {
  return make_in_precision<Twisting>(shape.element, shape);
}

}  // namespace hyfft::cuda
