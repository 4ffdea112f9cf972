// Norms and errors, reduced by CUB in double. On one kind of GPU its order of summation is fixed.
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <algorithm>
#include <cub/device/device_reduce.cuh>

#include "kernels/cuda/check.hpp"
#include "kernels/cuda/kernels.hpp"

namespace hyfft::cuda {
namespace {

constexpr int max_loops = 5;

/// The term of the sum for one element, by its flat index in the box.
template <class Real>
struct Term {
  const Real* a;
  const Real* b;  // may be null
  int reals;      // to an element
  int depth;
  Loop loops[max_loops];  // the innermost first

  __host__ __device__ double operator()(Index flat) const {
    Index in_a = 0;
    Index in_b = 0;
    for (int i = 0; i < depth; flat /= loops[i++].extent) {
      in_a += flat % loops[i].extent * loops[i].load_stride;
      in_b += flat % loops[i].extent * loops[i].store_stride;
    }
    double sum = 0;
    for (int i = 0; i < reals; ++i) {
      double difference = a[in_a * reals + i];
      if (b != nullptr) difference -= b[in_b * reals + i];
      sum += difference * difference;
    }
    return sum;
  }
};

template <class Real>
class SquareSum final : public Kernel {
 public:
  SquareSum(Element element, const Nest& box) : count_(volume(box)) {
    const Nest loops = simplify(box);
    term_.reals = is_real(element) ? 1 : 2;
    term_.depth = static_cast<int>(loops.size());
    std::reverse_copy(loops.begin(), loops.end(), term_.loops);
    reduce(nullptr, nullptr, nullptr);
  }

  [[nodiscard]] Index scratch_bytes() const override { return static_cast<Index>(scratch_bytes_); }

  void run(LaunchTarget target, const Operands& operands) override {
    term_.a = operands.loads[0].as<const Real>();
    term_.b = operands.loads.size() > 1 ? operands.loads[1].as<const Real>() : nullptr;
    reduce(operands.scratch.pointer, operands.stores[0].as<double>(), target.stream());
  }

 private:
  /// With no scratch, CUB only says how much it needs.
  void reduce(void* scratch, double* sum, Stream stream) {
    const auto terms = thrust::make_transform_iterator(thrust::counting_iterator<Index>(0), term_);
    check(cub::DeviceReduce::Sum(scratch, scratch_bytes_, terms, sum, count_, stream), "summing squares");
  }

  Index count_;
  Term<Real> term_{};
  std::size_t scratch_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Kernel> make_square_sum(Element element, const Nest& box) {
  return make_in_precision<SquareSum>(element, element, box);
}

}  // namespace hyfft::cuda
