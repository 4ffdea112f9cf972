// The Cooley-Tukey split of one axis between two passes. It describes a step's tile as dimensions that passes
// can share out, and makes the pass problem for a group of them.
#pragma once

#include <algorithm>
#include <array>
#include <bitset>
#include <optional>

#include "kernels/device/step.hpp"
#include "kernels/fft/plan/design.hpp"
#include "kernels/fft/plan/subarrays.hpp"

namespace hyfft::fft {

/// The axis after the contiguous one may be seen as factors P and Q, which two passes transform. P keeps the
/// axis's number, and Q is `rest`. In the field, index i * Q + j is (i, j); in the spectrum, k + P * q is (k,
/// q).
constexpr int rest = dimensions;
using Group = std::bitset<dimensions + 1>;
using Strides = std::array<Stride, dimensions + 1>;

/// An array, as passes address it.
struct Addressing {
  Strides strides{};
  int cut_axes = 0;
  int reals = 0;  ///< in an element of a multiplier
  bool has_narrow_subarrays = false;
  double remote_share = 0;  ///< of its points, which lie on other GPUs
};

/// A tile whose middle axis is split into the factors P and Q. Its dimensions are transformed from the
/// fastest to the slowest.
class Factoring {
 public:
  Factoring(const StepShape& shape, const AxisOrder& order, Index factor);

  [[nodiscard]] const StepShape& shape() const { return shape_; }
  /// The slowest axis of the grid, and with it the batch.
  [[nodiscard]] int plane_axis() const { return order_[2]; }
  [[nodiscard]] Index planes() const { return extents_[plane_axis()] * extents_[batch_axis]; }

  /// Whether it has the extents of the spectrum once those dimensions are transformed.
  [[nodiscard]] bool is_like_spectrum(Group done) const;

  [[nodiscard]] Strides factored(const Coordinates& strides, Element element, bool is_field) const;
  /// The strides and bytes of an array that holds the tile once `done` are transformed. It is dense, except
  /// that strides along `aligned` are whole cache lines.
  [[nodiscard]] std::pair<Strides, Index> lay_out(Group done, Group aligned) const;

  /// Returns nothing if no kernel can do the pass. `arrays` are indexed by role; the entry for `places` is
  /// filled in here.
  [[nodiscard]] std::optional<PassProblem> make_pass_problem(Group group, PassDirection flow,
                                                             std::array<Addressing, roles> arrays,
                                                             bool is_fused = false) const;

 private:
  [[nodiscard]] KernelConfig start_config(Group group, PassDirection flow) const;
  void add_span(PassProblem& problem, int span, int dimension, Run run) const;
  void add_solve(PassProblem& problem) const;

  [[nodiscard]] std::array<int, dimensions + 1> fastest_first() const {
    return {order_[0], order_[1], rest, order_[2], batch_axis};
  }
  /// The number that a pass gives to one of the grid's axes.
  [[nodiscard]] int number_of(int axis) const {
    return static_cast<int>(std::ranges::find(order_, axis) - order_.begin());
  }
  [[nodiscard]] int grid_axis(int dimension) const { return dimension == rest ? order_[1] : dimension; }
  /// Once a pruned axis is transformed, its first factor stands for all of it.
  [[nodiscard]] bool is_pruned_in_factors() const {
    return shape_.kept[order_[1]] != 0 && extents_[order_[1]] > 1 && extents_[rest] > 1;
  }
  [[nodiscard]] Index extent(int dimension, Group done) const;

  const StepShape& shape_;
  AxisOrder order_;
  std::array<Index, dimensions + 1> extents_{};
};

}  // namespace hyfft::fft
