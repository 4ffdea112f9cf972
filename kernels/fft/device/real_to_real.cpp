#include "kernels/fft/device/real_to_real.hpp"

namespace hyfft::fft {
namespace {

using ptx::Integer;

class Line {
 public:
  Line(const PassProblem& problem, ptx::Tables& tables)
      : kind_(problem.real_to_real.value()),
        span_(problem.halved),
        points_(problem.extents[span_]),
        length_(problem.length(span_)) {
    if (!is_type_2()) return;
    // Onward, each point stands for its mirror image too.
    twiddles_ = tables.add("real-to-real twiddles", [&] {
      std::vector<std::complex<double>> entries(length_);
      for (Index k = 0; k < length_; ++k)
        entries[k] = root_of_unity(k, 4 * length_) * (problem.flow == Flow::onward ? 2.0 : 1.0);
      return entries;
    });
  }

  [[nodiscard]] bool is_type_2() const {
    return kind_ == RealToReal::cosine_2 || kind_ == RealToReal::sine_2;
  }
  [[nodiscard]] bool is_sine() const { return kind_ == RealToReal::sine_1 || kind_ == RealToReal::sine_2; }
  [[nodiscard]] ptx::Predicate is_up_to_half(const Point& point) const {
    return point.index[span_] <= length_ / 2;
  }

  /// Where a point of the Fourier transform lies in memory. The two zeros of a type 1 sine's extended line do
  /// not.
  [[nodiscard]] Point in_memory(const Point& point) const {
    const Integer ahead = point.index[span_];
    const Integer behind = length_ - ahead;
    if (is_type_2()) return at(point, select(is_in_first_half(point), ahead * 2, behind * 2 - 1));
    return at(point, select(is_in_first_half(point), ahead, behind) - (is_sine() ? 1 : 0));
  }

  [[nodiscard]] ptx::Real signed_at(const Point& point, const ptx::Real& value) const {
    return is_sine() ? select(is_in_first_half(point), value, -value) : value;
  }

  /// Of type 2: the results that are a mode's real part, and its imaginary part.
  [[nodiscard]] Point real_result(const Point& mode) const { return result(mode, mode.index[span_]); }
  [[nodiscard]] Point imaginary_result(const Point& mode) const {
    return result(mode, length_ - mode.index[span_]);
  }
  [[nodiscard]] ptx::Complex twiddle(const Point& mode) const {
    return load_entry(twiddles_, mode.index[span_]);
  }

 private:
  [[nodiscard]] ptx::Predicate is_in_first_half(const Point& point) const {
    return point.index[span_] < (length_ + 1) / 2;
  }
  [[nodiscard]] Point at(const Point& line, const Integer& index) const {
    return line.moved_to(span_, index).only_if((index >= 0) & (index < points_));
  }
  [[nodiscard]] Point result(const Point& line, const Integer& k) const {
    return at(line, is_sine() ? length_ - 1 - k : k);
  }

  RealToReal kind_;
  int span_;
  Index points_;
  Index length_;
  ptx::Pointer twiddles_;
};

}  // namespace

Loader real_to_real(const PassProblem& problem, ptx::Tables& tables, const Loader& loader) {
  const Line line(problem, tables);
  if (problem.flow == Flow::onward) {
    return [=](const Point& point) {
      return [=, value = loader(line.in_memory(point))] {
        return ptx::Complex(line.signed_at(point, value().re));
      };
    };
  }
  return [=](const Point& mode) {
    const Loading real = loader(line.real_result(mode));
    const Loading imaginary = loader(line.imaginary_result(mode));
    return [=] {
      const ptx::Real real_part = real().re;
      return conjugate(ptx::Complex(real_part, imaginary().re) * line.twiddle(mode));
    };
  };
}

Storer real_to_real(const PassProblem& problem, ptx::Tables& tables, const Storer& storer) {
  return [line = Line(problem, tables), flow = problem.flow, storer](const Point& point,
                                                                     const ptx::Complex& value) {
    if (flow == Flow::reversed) {
      storer(line.in_memory(point), line.signed_at(point, value.re));
    } else if (line.is_type_2()) {
      const ptx::Complex results = value * line.twiddle(point);
      storer(line.real_result(point), results.re);
      storer(line.imaginary_result(point).only_if(point.lacks_mirror), -results.im);
    } else {
      storer(line.in_memory(point).only_if(line.is_up_to_half(point) | point.lacks_mirror),
             line.is_sine() ? -line.signed_at(point, value.im) : value.re);
    }
  };
}

}  // namespace hyfft::fft
