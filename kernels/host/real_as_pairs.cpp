// The packing algorithm for real FFTs: a real line of even length is transformed as a complex one of half
// that length, and the spectra of its even and odd points are then separated.
#include <complex>
#include <vector>

#include "kernels/host/kernels.hpp"

namespace hyfft::host {
namespace {

template <class Real>
class RealAsPairs final : public Kernel {
  using Complex = std::complex<Real>;

 public:
  explicit RealAsPairs(TransformShape shape) : is_forward_(is_real(shape.load)), lines_(shape.batch.extent) {
    Loop& line = shape.axes.front();
    for (Index k = 0; k <= line.extent / 4; ++k) {
      const std::complex<double> twiddle = root_of_unity(k, line.extent) * std::complex<double>(0, -1);
      twiddles_.emplace_back(is_forward_ ? twiddle : std::conj(twiddle));
    }
    line.extent /= 2;
    pairs_ = line.extent;
    mode_stride_ = is_forward_ ? line.store_stride : line.load_stride;
    (is_forward_ ? shape.batch.load_stride : shape.batch.store_stride) /= 2;
    shape.load = shape.store = complex_of(shape.load);
    transform_ = make_transform(shape);
  }

  void run(LaunchTarget target, const Operands& operands) override {
    const Address modes = is_forward_ ? operands.stores[0] : operands.loads[0];
    const auto mode = [&](Index k) { return modes.as<Complex>() + k * mode_stride_; };
    if (is_forward_) transform_->run(target, operands);
    combine_ends(mode(0), mode(pairs_));
    for (Index k = 1; k <= pairs_ / 2; ++k) combine(mode(k), mode(pairs_ - k), twiddles_[k]);
    if (!is_forward_) transform_->run(target, operands);
  }

 private:
  // Backward, the imaginary parts of these two modes are ignored, as NumPy's rule has it.
  void combine_ends(Complex* zero, Complex* nyquist) const {
    for (Index line = 0; line < lines_; ++line) {
      const Real re = zero[line].real();
      if (is_forward_) {
        nyquist[line] = re - zero[line].imag();
        zero[line] = re + zero[line].imag();
      } else {
        zero[line] = {re + nyquist[line].real(), re - nyquist[line].real()};
      }
    }
  }

  // A mode and its mirror image, which may be the same, hold the modes of the even points and of the odd.
  void combine(Complex* mode, Complex* mirror, Complex twiddle) const {
    const Real scale = is_forward_ ? 0.5 : 1;
    const Real cosine = scale * twiddle.real();
    const Real sine = scale * twiddle.imag();
    auto* const a = reinterpret_cast<Real*>(mode);
    auto* const b = reinterpret_cast<Real*>(mirror);
#pragma omp simd
    for (Index line = 0; line < lines_; ++line) {
      const Index re = 2 * line;
      const Index im = re + 1;
      const Real even_re = scale * (a[re] + b[re]);
      const Real even_im = scale * (a[im] - b[im]);
      const Real odd_re = cosine * (a[re] - b[re]) - sine * (a[im] + b[im]);
      const Real odd_im = sine * (a[re] - b[re]) + cosine * (a[im] + b[im]);
      a[re] = even_re + odd_re;
      a[im] = odd_im + even_im;
      b[re] = even_re - odd_re;
      b[im] = odd_im - even_im;
    }
  }

  bool is_forward_;
  Index lines_;
  Index pairs_ = 0;
  Index mode_stride_ = 0;
  std::vector<Complex> twiddles_;
  std::unique_ptr<Kernel> transform_;
};

}  // namespace

std::unique_ptr<Kernel> make_real_as_pairs(const TransformShape& shape) {
  return make_in_precision<RealAsPairs>(shape.load, shape);
}

}  // namespace hyfft::host
