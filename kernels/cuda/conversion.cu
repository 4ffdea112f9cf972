// Copies that convert to and from the narrow wire format. Each thread takes a run of elements, and each
// launch many boxes.
#include <algorithm>

#include "kernels/cuda/check.hpp"
#include "kernels/cuda/kernels.hpp"
#include "kernels/cuda/launch.cuh"
#include "kernels/elementwise/conversion.hpp"

namespace hyfft::cuda {
namespace {

constexpr int block_threads = 256;
constexpr unsigned max_jobs = 16;

/// Passed by value, so that a launch needs no table in device memory and any pointers will do.
template <class Box>
struct Jobs {
  Box boxes[max_jobs];
  const void* from[max_jobs];
  void* to[max_jobs];
  unsigned count;
};

template <class Box>
__global__ __launch_bounds__(block_threads) void convert(const __grid_constant__ Jobs<Box> jobs) {
  const unsigned job = blockIdx.x % jobs.count;
  const Index run = Index{blockIdx.x / jobs.count} * block_threads + threadIdx.x;
  if (run < jobs.boxes[job].runs()) jobs.boxes[job].convert(jobs.from[job], jobs.to[job], run);
}

template <class Real, int Reals>
class ConvertingCopy final : public Kernel {
  using Box = Converter<Real, Reals, Reals * sizeof(Real)>;  // an element is one word

 public:
  explicit ConvertingCopy(const CopyShape& shape) {
    for (const Nest& box : shape.boxes) boxes_.emplace_back(shape, box);
  }

  [[nodiscard]] std::string name() const override { return "converting copy"; }
  void run(LaunchTarget target, const Operands& operands) override {
    for (std::size_t next = 0; next < boxes_.size();) {
      Jobs<Box> jobs{};
      Index most_runs = 0;
      for (; next < boxes_.size() && jobs.count < max_jobs; ++next, ++jobs.count) {
        jobs.boxes[jobs.count] = boxes_[next];
        jobs.from[jobs.count] = operands.loads[next].pointer;
        jobs.to[jobs.count] = operands.stores[next].pointer;
        most_runs = std::max(most_runs, boxes_[next].runs());
      }
      const auto blocks = static_cast<unsigned>(divide_up(most_runs, block_threads)) * jobs.count;
      check(launch_kernel(convert<Box>, blocks, block_threads, target, jobs), "launching a converting copy");
    }
  }

 private:
  std::vector<Box> boxes_;
};

}  // namespace

std::unique_ptr<Kernel> make_converting_copy(const CopyShape& shape) {
  return make_for_element<ConvertingCopy>(shape);
}

}  // namespace hyfft::cuda
