// The pre- and post-processing of cosine and sine transforms, and the four-step twiddle, at one point, for
// the host and the GPU alike.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "kernels/device/kernel.hpp"
#include "kernels/device/shape.hpp"
#include "kernels/math/divisor.hpp"
#include "kernels/math/unit_root.hpp"

namespace hyfft {

/// Numbers the points of a box in the order of its store.
class Walk {
 public:
  struct Point {
    Index load = 0;  ///< in elements
    Index store = 0;
    Index row = 0;  ///< the indices along two chosen axes
    Index column = 0;
  };

  Walk(const Nest& box, int row_axis, int column_axis) : count_(volume(box)) {
    Order order;
    std::iota(order.begin(), order.end(), 0);
    // NOLINTNEXTLINE(modernize-use-ranges): .cu files include this, and are C++17
    std::sort(order.begin(), order.end(),
              [&](int a, int b) { return box[a].store_stride < box[b].store_stride; });
    for (int i = 0; i < dimensions; ++i) {
      const Loop& loop = box[order[i]];
      levels_[i] = {Divisor::of(loop.extent),
                    {loop.load_stride, loop.store_stride, order[i] == row_axis ? 1 : 0,
                     order[i] == column_axis ? 1 : 0}};
    }
  }

  [[nodiscard]] HYFFT_ANYWHERE Index count() const { return count_; }

  [[nodiscard]] HYFFT_ANYWHERE Point at(Index number) const {
    Point point;
    for (const auto& [extent, step] : levels_) {
      if (extent.value == 1) continue;
      const Index rest = (number | extent.value) >> 31 == 0
                             ? extent.divide(static_cast<unsigned>(number)).quotient
                             : number / extent.value;
      const Index index = number - rest * extent.value;
      point = {point.load + index * step.load, point.store + index * step.store, point.row + index * step.row,
               point.column + index * step.column};
      number = rest;
    }
    return point;
  }

 private:
  struct Level {
    Divisor extent;
    Point step;
  };

  Index count_;
  Level levels_[dimensions];
};

/// See `PrePostProcessShape`.
template <class Real>
class PrePostProcessor {
 public:
  struct Term {
    Index offset;  ///< in reals
    Real re;
    Real im;
  };

  /// The table of all terms, of which the device needs a copy.
  static std::vector<Term> table_of(const PrePostProcessShape& shape) {
    std::vector<Term> table;
    const Index count = shape.box[shape.axis].extent;
    table.reserve(2 * count);
    for (Index place = 0; place < count; ++place) {
      for (const auto& [index, weight] : shape.weighted_sums(place)) {
        table.push_back({index * shape.box[shape.axis].load_stride * reals_in(shape.load),
                         static_cast<Real>(weight.real()), static_cast<Real>(weight.imag())});
      }
    }
    return table;
  }

  PrePostProcessor(const PrePostProcessShape& shape, const Term* table)
      : walk(starts_of_lines(shape), shape.axis, shape.axis),
        table_(table),
        load_reals_(reals_in(shape.load)),
        store_reals_(reals_in(shape.store)) {}

  void bind(const Operands& operands) {
    load_ = operands.loads[0].as<const Real>();
    store_ = operands.stores[0].as<Real>();
  }

  HYFFT_ANYWHERE void operator()(Walk::Point point) const {
    Real re = 0;
    Real im = 0;
    for (int i = 0; i < 2; ++i) {
      const Term term = table_[2 * point.row + i];
      const Real* value = load_ + point.load * load_reals_ + term.offset;
      const Real imaginary = load_reals_ == 2 ? value[1] : 0;
      re += term.re * value[0] - term.im * imaginary;
      im += term.im * value[0] + term.re * imaginary;
    }
    store_[point.store * store_reals_] = re;
    if (store_reals_ == 2) store_[point.store * 2 + 1] = im;
  }

  Walk walk;

 private:
  static Nest starts_of_lines(const PrePostProcessShape& shape) {
    Nest box = shape.box;
    box[shape.axis].load_stride = 0;
    return box;
  }

  const Term* table_;
  int load_reals_;
  int store_reals_;
  const Real* load_ = nullptr;
  Real* store_ = nullptr;
};

/// See `TwiddleShape`.
template <class Real>
class TwiddleMultiplier {
 public:
  explicit TwiddleMultiplier(const TwiddleShape& shape)
      : walk(shape.box, FourStepTwiddle::axis, FourStepTwiddle::axis + 1),
        four_step_twiddle_(shape.four_step_twiddle),
        step_(static_cast<Real>((shape.direction == Direction::forward ? 2.0 : -2.0) /
                                static_cast<double>(shape.four_step_twiddle.length))) {}

  void bind(const Operands& operands) { values_ = operands.stores[0].as<Real>(); }

  HYFFT_ANYWHERE void operator()(Walk::Point point) const {
    const auto root =
        UnitRoot<Real>::of(static_cast<unsigned>(point.row * (four_step_twiddle_.first + point.column)),
                           static_cast<unsigned>(four_step_twiddle_.length), step_);
    Real* value = values_ + 2 * point.store;
    const Real re = value[0];
    value[0] = re * root.re - value[1] * root.im;
    value[1] = re * root.im + value[1] * root.re;
  }

  Walk walk;

 private:
  FourStepTwiddle four_step_twiddle_;
  Real step_;
  Real* values_ = nullptr;
};

}  // namespace hyfft
