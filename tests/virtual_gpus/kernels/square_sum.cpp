// Stands in for the kernels of CUB's device-wide sum, and adds up the library's own terms.
#include <algorithm>

#include "tests/virtual_gpus/kernels/device_code.hpp"

// What the library's file names. Its host code is never called here.
// NOLINTBEGIN(readability-identifier-naming): Thrust's and CUB's names
namespace thrust {
template <class T>
using counting_iterator = T;
int make_transform_iterator(...);
}  // namespace thrust

namespace cub::DeviceReduce {
cudaError_t Sum(...);
}
// NOLINTEND(readability-identifier-naming)

#include "kernels/cuda/square_sum.cu.inc"

namespace hyfft::cuda {
namespace {

/// As Thrust lays out the iterator that the library passes.
template <class Real>
struct Terms {
  Index first;
  Term<Real> term;

  double operator[](Index i) const { return term(first + i); }
};

/// The kernels' first parameters are the input, the sums of the blocks, and the count. Here the first block
/// takes all terms.
template <class Input, class Count>
virtual_gpus::Work bind_sum(dim3 blocks, dim3 /*threads*/, void** arguments) {
  return virtual_gpus::done_at_once([blocks, input = *static_cast<Input*>(arguments[0]),
                                     sums = *static_cast<double**>(arguments[1]),
                                     count = Index{*static_cast<Count*>(arguments[2])}] {
    double sum = 0;
    for (Index i = 0; i < count; ++i) sum += input[i];
    std::fill_n(sums, blocks.x, 0.0);
    sums[0] = sum;
  });
}

// The count of terms has 32 or 64 bits, depending on CUB's version. Tests need only the lower ones.
bool list_sums() noexcept {
  using virtual_gpus::list_kernel;
  return list_kernel({"DeviceReduce", "Term<float>"}, bind_sum<Terms<float>, unsigned>) &&
         list_kernel({"DeviceReduce", "Term<double>"}, bind_sum<Terms<double>, unsigned>) &&
         list_kernel({"DeviceReduceSingleTileKernel", "double*, double*"}, bind_sum<const double*, int>);
}

[[maybe_unused]] const bool are_listed = list_sums();

}  // namespace
}  // namespace hyfft::cuda
