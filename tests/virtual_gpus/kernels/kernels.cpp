// The kernels of the library and of the program, compiled for the host from their own source. A new kernel
// needs an entry in one of the lists here.
#include <algorithm>

#include "tests/virtual_gpus/kernels/barrier.hpp"
#include "tests/virtual_gpus/kernels/device_code.hpp"
// These need the header above.
#include "cuda_files.inc"

namespace virtual_gpus {
namespace {

template <class Real, class Complex>
void list_library_kernels() {
  using namespace hyfft;
  using namespace hyfft::cuda;
  constexpr int bytes = sizeof(Real);
  list_kernels<file_conversion::convert<Converter<Real, 1, bytes>>,
               file_conversion::convert<Converter<Real, 2, 2 * bytes>>>();
  list_kernels<file_copy::copy_rows<Real, bytes>, file_copy::copy_rows<Real, 8>,
               file_copy::copy_rows<Real, 16>, file_copy::copy_transposed<Real, bytes>,
               file_copy::copy_transposed<Real, 8>, file_copy::copy_transposed<Real, 16>>();
  list_kernels<file_add::add<Real>, file_hermitian::project<Real>>();
  list_kernels<file_multiply::multiply<Real, Real, Real>, file_multiply::multiply<Real, Complex, Real>,
               file_multiply::multiply<Real, Complex, Complex>>();
  list_kernels<file_pointwise::at_each_point<PrePostProcessor<Real>>,
               file_pointwise::at_each_point<TwiddleMultiplier<Real>>>();
  list_kernels<file_solve::solve<Real>, file_solve::add_up, file_solve::write_cell>();
}

template <class Real, int... Orders>
void list_kernels_for_atoms() {
  using namespace hyfft::cuda;
  list_kernels<file_spread::count_atoms<Real>, file_spread::allot_bins<Real>, file_spread::place_atoms<Real>,
               file_spread::spread<Real, Orders>...>();
  if constexpr (sizeof(Real) == sizeof(float)) {
    list_kernels<file_gather::gather_from_copy<Orders>...>();
  } else {
    list_kernels<file_gather::gather_from_array<Real, Orders>...>();
  }
}

template <class Real>
void list_program_kernels() {
  using namespace app;
  using file_cuda_launch::run_pointwise;
  list_kernels<file_cuda_harness::copy_words, file_cuda_harness::fill_randomly<Real>,
               file_cuda_harness::multiply_words<Real, 1>,
               file_cuda_harness::multiply_words<Real, 8 / sizeof(Real)>, solve_words<Real, false>,
               solve_words<Real, true>>();
  list_kernels<run_pointwise<StartVortex<Real>>, run_pointwise<FormStress<Real>>,
               run_pointwise<Advance<Real>>, run_pointwise<Weigh<Real>>>();
}

/// As Thrust lays out the iterator that the library gives to CUB's device-wide sum.
template <class Real>
struct Terms {
  hyfft::Index first;
  hyfft::cuda::file_square_sum::Term<Real> term;

  double operator[](hyfft::Index i) const { return term(first + i); }
};

/// Stands in for a kernel of that sum. Its first parameters are the input, the sums of the blocks and the
/// count, of which tests need only the lower 32 bits. Here the first block takes all terms.
template <class Input>
Work bind_sum(dim3 blocks, dim3 /*threads*/, void** arguments) {
  return done_at_once([blocks, input = *static_cast<Input*>(arguments[0]),
                       sums = *static_cast<double**>(arguments[1]),
                       count = *static_cast<int*>(arguments[2])] {
    double sum = 0;
    for (int i = 0; i < count; ++i) sum += input[i];
    std::fill_n(sums, blocks.x, 0.0);
    sums[0] = sum;
  });
}

}  // namespace

void list_all_kernels() {
  list_library_kernels<float, float2>();
  list_library_kernels<double, double2>();
  list_kernels_for_atoms<float, 4, 5, 6, 7, 8>();
  list_kernels_for_atoms<double, 4, 5, 6, 7, 8>();
  list_program_kernels<float>();
  list_program_kernels<double>();
  list_kernel({"run_barrier("}, bind_barrier);
  list_kernel({"DeviceReduce", "Term<float>"}, bind_sum<Terms<float>>);
  list_kernel({"DeviceReduce", "Term<double>"}, bind_sum<Terms<double>>);
  list_kernel({"DeviceReduceSingleTileKernel", "double*, double*"}, bind_sum<const double*>);
}

}  // namespace virtual_gpus
